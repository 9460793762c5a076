#!/usr/bin/env bash
# Builds for Arm Linux in build-arm/, and tests under qemu, which cannot show faults of memory order.
#
#   scripts/test-arm.sh simd    the vector code alone, on several kinds of processor
#   scripts/test-arm.sh         that, the library's tests on the CPU, and the program's demo
set -euo pipefail
cd "$(dirname "$0")/.."
libraries=$(scripts/port-tools.sh arm64)
lib=$libraries/usr/lib/aarch64-linux-gnu
mkdir -p build-arm

# Emulating pointer authentication would take most of the time.
any_cpu=max,pauth=off
qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$lib:$libraries/lib/aarch64-linux-gnu")
flags=(-O1 -isystem "$libraries/usr/include" -isystem "$libraries/usr/include/aarch64-linux-gnu")

test_simd() {
  # Only the functions that the test calls are linked, so the rest of the library is not needed.
  aarch64-linux-gnu-g++ -std=c++20 -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off \
    "${flags[@]}" -Iinclude -Isrc tests/ports/simd_test.cpp src/separation/engines/simd.cpp \
    -ffunction-sections -Wl,--gc-sections -L"$lib" -lgtest_main -lgtest -lhwy -o build-arm/test_simd
  # NEON alone; then SVE of 128 bits as in Grace, 256 as in Graviton 3, 512 as in A64FX, and 2048.
  for cpu in neoverse-n1 "$any_cpu",sve-default-vector-length={16,32,64,256}; do
    echo "$cpu"
    "${qemu[@]}" -cpu "$cpu" build-arm/test_simd --gtest_brief=1
  done
}

test_library_and_program() {
  local suites=(core io device scan components index mersenne separation) failed=() suite
  PKG_CONFIG_SYSROOT_DIR=$libraries PKG_CONFIG_LIBDIR=$lib/pkgconfig \
    cmake -S . -B build-arm -G Ninja --log-level=WARNING -DSUREWARP_CUDA=OFF -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_PREFIX_PATH="$libraries/usr" \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CXX_FLAGS="${flags[*]}" \
    -DCMAKE_EXE_LINKER_FLAGS="-L$lib -Wl,-rpath-link,$lib:$libraries/lib/aarch64-linux-gnu" \
    -DOCLGRIND_ICD=unused
  cmake --build build-arm --target surewarp_program "${suites[@]/#/test_}"

  for suite in "${suites[@]}"; do
    echo "$suite"
    RC_PARAMS=seed=20261225 "${qemu[@]}" -cpu neoverse-n1 "build-arm/test_$suite" --gtest_brief=1 \
      --gtest_filter='-*/opencl_*:*/cuda' || failed+=("$suite")
  done
  printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${qemu[@]}" -cpu neoverse-n1 "$PWD/build-arm/surewarp")" \
    >build-arm/surewarp-under-qemu
  chmod +x build-arm/surewarp-under-qemu
  /usr/bin/python3 scripts/demo.py "$PWD/build-arm/surewarp-under-qemu" || failed+=(demo)
  ((${#failed[@]} == 0)) || { echo "Failed on Arm: ${failed[*]}" && exit 1; }
}

case ${1:-all} in
  simd) test_simd ;;
  all) test_simd; test_library_and_program ;;
  *) echo "usage: $0 [simd]" >&2 && exit 2 ;;
esac
