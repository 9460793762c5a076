surewarp_layer(core PACKAGES libisal nettle)
set_property(SOURCE job.cpp PROPERTY COMPILE_DEFINITIONS SUREWARP_VERSION="${PROJECT_VERSION}")
