if(WIN32)
  surewarp_layer(core PACKAGES libisal nettle WITHOUT os/posix)
  file(GLOB with_windows_h os/windows/*.cpp)
  surewarp_compile_apart(${with_windows_h})
  set(do_in _ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_) # see utf8_paths.cpp
  target_link_options(surewarp_core INTERFACE
    LINKER:--wrap=${do_in},--defsym=__wrap_${do_in}=surewarp_widen_utf8,--undefined=surewarp_widen_utf8)
else()
  surewarp_layer(core PACKAGES libisal nettle WITHOUT os/windows)
endif()
set_property(SOURCE job.cpp PROPERTY COMPILE_DEFINITIONS SUREWARP_VERSION="${PROJECT_VERSION}")
