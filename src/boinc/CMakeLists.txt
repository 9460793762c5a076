surewarp_layer(SOURCES client.cpp init_data.cpp task.cpp PACKAGES pugixml)
