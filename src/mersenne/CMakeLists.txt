surewarp_layer(
  SOURCES arithmetic.cpp digits.cpp shape.cpp tables.cpp transform.cpp
  KERNEL_TEXTS
    kernels/butterflies.cl kernels/columns.cl kernels/layout.cl kernels/lines.cl kernels/rows.cl
    kernels/split.cl kernels/weights.cl
  PACKAGES gmpxx)
