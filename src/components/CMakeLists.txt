surewarp_layer(
  SOURCES
    check/check.cpp device_arrays.cpp graph/edge_store.cpp solve/engine.cpp files.cpp graph/host_arcs.cpp host_arrays.cpp
    write/outputs.cpp solve/sizes.cpp solve/solve.cpp strong/tarjan.cpp
    read/dimacs.cpp read/edge_list.cpp read/fields.cpp read/id_table.cpp read/layout.cpp
    read/matrix_entries.cpp read/matrix_header.cpp read/metis.cpp read/name_table.cpp read/npz.cpp
    read/open.cpp read/records.cpp read/shape.cpp
  CUDA_KERNELS weak/gpu_forest.cu strong/gpu_strong.cu
  WITHOUT_CUDA solve/gpu_absent.cpp)
