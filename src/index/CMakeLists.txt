# The formats' files use the same private names.
surewarp_layer(index BY_FILE USES scan device io core)
