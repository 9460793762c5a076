surewarp_layer(
  SOURCES
    arithmetic/arithmetic.cpp methods/checked_run.cpp fft/checksums.cpp fft/digits.cpp arithmetic/engine.cpp methods/lucas_lehmer.cpp
    mersenne.cpp methods/p_minus_1.cpp proof/proof.cpp proof/prover.cpp methods/prp.cpp methods/recurrence.cpp saves/save_folder.cpp
    saves/savefile.cpp fft/shape.cpp methods/stage_two.cpp fft/tables.cpp fft/transform.cpp
  KERNEL_TEXTS
    fft/kernels/butterflies.cl fft/kernels/columns.cl fft/kernels/layout.cl fft/kernels/lines.cl fft/kernels/rows.cl
    fft/kernels/split.cl fft/kernels/tally.cl fft/kernels/words.cl
  PACKAGES gmpxx libb2)
