#!/usr/bin/env bash
# Fuzzes each graph reader from the sample files, under ASan and UBSan. It needs clang and its
# libFuzzer. An input that fails is left in build-fuzz/; keep it in tests/data/components/fuzzed/.
#
#   tests/components/fuzz/run.sh [SECONDS_EACH [EXTENSION...]]
set -euo pipefail
cd "$(dirname "$0")/../../.."
seconds=${1:-120}
extensions=("${@:2}")
((${#extensions[@]} > 0)) || extensions=(mtx txt csv gr graph npz tar.gz)

sanitize=-fsanitize=address,undefined
mkdir -p build-fuzz
for source in tests/components/fuzz/readers.cpp src/components/read/*.cpp src/io/{,gzip/,table/}*.cpp \
  src/core/{hash,job,parallel,text,words}.cpp src/core/os/{,posix/}*.cpp src/device/cpu_executor.cpp; do
  ccache "${CXX:-clang++-22}" -std=c++20 -O1 -g1 -w "$sanitize,fuzzer-no-link" -fno-sanitize-recover=all \
    -Iinclude -Isrc -DSUREWARP_VERSION='""' -c "$source" -o "build-fuzz/${source//\//-}.o"
done
"${CXX:-clang++-22}" "$sanitize,fuzzer" build-fuzz/*.o -lfmt -larchive -lisal -lnettle -o build-fuzz/readers

for extension in "${extensions[@]}"; do
  mkdir -p "build-fuzz/$extension"
  cp tests/data/components/made/*."$extension" "build-fuzz/$extension"
  build-fuzz/readers -max_total_time="$seconds" -timeout=10 -artifact_prefix=build-fuzz/ \
    "build-fuzz/$extension"
done
