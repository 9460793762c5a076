surewarp_layer(scan USES device io core)
