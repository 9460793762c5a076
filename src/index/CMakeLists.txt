surewarp_layer(index USES scan device io core)
