surewarp_layer(boinc USES device core PACKAGES pugixml)
