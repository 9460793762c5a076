surewarp_layer(SOURCES init_data.cpp PACKAGES pugixml)
