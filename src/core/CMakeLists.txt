surewarp_layer(
  SOURCES os/file.cpp hash.cpp job.cpp os/lock_file.cpp os/memory.cpp parallel.cpp os/process.cpp
    os/shared_library.cpp os/system.cpp text.cpp words.cpp
  PACKAGES libisal nettle)
set_property(SOURCE job.cpp TARGET_DIRECTORY surewarp_plain
  PROPERTY COMPILE_DEFINITIONS SUREWARP_VERSION="${PROJECT_VERSION}")
