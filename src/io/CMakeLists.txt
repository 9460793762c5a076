surewarp_layer(io USES core PACKAGES libarchive libisal)
