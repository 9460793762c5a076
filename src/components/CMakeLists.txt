surewarp_layer(components USES scan device io core)
