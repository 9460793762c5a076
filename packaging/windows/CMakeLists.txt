# What the zip holds. docs/windows.md lists it.
set(libraries $ENV{SUREWARP_WINDOWS_LIBRARIES})
file(GLOB dlls ${libraries}/bin/*.dll)
file(COPY ${dlls} DESTINATION ${PROJECT_BINARY_DIR}) # for the tests

install(TARGETS surewarp_program DESTINATION .)
install(FILES ${dlls} ../../README.md ../../CHANGELOG.md DESTINATION .)
install(DIRECTORY ../../docs ${libraries}/licenses DESTINATION .)
install(FILES app_info.xml DESTINATION boinc)
foreach(runtime mingw-w64-common gcc-mingw-w64-base)
  install(FILES /usr/share/doc/${runtime}/copyright DESTINATION licenses/${runtime})
endforeach()
