surewarp_layer(
  SOURCES
    arithmetic.cpp checked_run.cpp checksums.cpp digits.cpp engine.cpp lucas_lehmer.cpp
    mersenne.cpp p_minus_1.cpp proof.cpp prover.cpp prp.cpp recurrence.cpp save_folder.cpp
    savefile.cpp shape.cpp stage_two.cpp tables.cpp transform.cpp
  KERNEL_TEXTS
    kernels/butterflies.cl kernels/columns.cl kernels/layout.cl kernels/lines.cl kernels/rows.cl
    kernels/split.cl kernels/tally.cl kernels/words.cl
  PACKAGES gmpxx libb2)
