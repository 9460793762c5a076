surewarp_layer(separation USES device io core PACKAGES libhwy lua5.4)
surewarp_compile_apart(engines/simd.cpp)
if(SUREWARP_SANITIZE) # which takes half a minute for each of Highway's targets
  set_property(SOURCE engines/simd.cpp PROPERTY
    COMPILE_OPTIONS -march=native -DHWY_COMPILE_ONLY_STATIC)
endif()
if(SUREWARP_STATIC_RUNTIME AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(stand_in ${PROJECT_SOURCE_DIR}/packaging/highway_targets.cpp)
  target_sources(surewarp_separation_plain PRIVATE ${stand_in})
  surewarp_compile_apart(${stand_in})
endif()
