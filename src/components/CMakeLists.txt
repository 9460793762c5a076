surewarp_layer(components USES scan device io core)
surewarp_compile_apart(read/edge_list.cpp read/matrix_entries.cpp solve/engine.cpp)
