surewarp_layer(
  SOURCES
    check.cpp device_arrays.cpp edge_store.cpp engine.cpp files.cpp host_arcs.cpp host_arrays.cpp
    outputs.cpp sizes.cpp solve.cpp tarjan.cpp
    read/dimacs.cpp read/edge_list.cpp read/fields.cpp read/id_table.cpp read/layout.cpp
    read/matrix_entries.cpp read/matrix_header.cpp read/metis.cpp read/name_table.cpp read/npz.cpp
    read/open.cpp read/records.cpp read/shape.cpp
  CUDA_KERNELS gpu_forest.cu gpu_strong.cu
  WITHOUT_CUDA gpu_absent.cpp)
