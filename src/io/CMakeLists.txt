surewarp_layer(
  SOURCES archive.cpp csv.cpp gzip.cpp input.cpp npy.cpp output.cpp text_chunks.cpp
  PACKAGES libarchive libisal)
