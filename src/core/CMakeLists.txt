surewarp_layer(
  SOURCES file.cpp hash.cpp job.cpp lock_file.cpp memory.cpp parallel.cpp process.cpp
    shared_library.cpp system.cpp text.cpp words.cpp
  PACKAGES libisal nettle)
set_property(SOURCE job.cpp TARGET_DIRECTORY surewarp_plain
  PROPERTY COMPILE_DEFINITIONS SUREWARP_VERSION="${PROJECT_VERSION}")
