surewarp_layer(
  SOURCES archive.cpp gzip.cpp input.cpp npy.cpp text_chunks.cpp
  PACKAGES libarchive libisal)
