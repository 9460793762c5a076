surewarp_layer(
  SOURCES
    arithmetic.cpp checked_run.cpp digits.cpp mersenne.cpp primality.cpp recurrence.cpp
    save_folder.cpp savefile.cpp shape.cpp tables.cpp transform.cpp
  KERNEL_TEXTS
    kernels/butterflies.cl kernels/columns.cl kernels/layout.cl kernels/lines.cl kernels/rows.cl
    kernels/split.cl kernels/words.cl
  PACKAGES gmpxx)
