#!/usr/bin/env bash
# Fuzzes the parallel decoders of gzip against the serial one, under ASan and UBSan. It needs clang
# and its libFuzzer. An input that fails is left in build-fuzz/gzip/.
#
#   tests/io/fuzz/run.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/../../.."

folder=build-fuzz/gzip
sanitize=-fsanitize=address,undefined
mkdir -p $folder/corpus
for source in tests/io/fuzz/gzip.cpp src/io/gzip/*.cpp src/io/{archive,foreign_formats,input}.cpp \
  src/core/{hash,parallel,text,words}.cpp src/core/os/{,posix/}*.cpp; do
  ccache "${CXX:-clang++-22}" -std=c++20 -O1 -g1 -w "$sanitize,fuzzer-no-link" \
    -fno-sanitize-recover=all -Iinclude -Isrc -c "$source" -o "$folder/${source//\//-}.o"
done
"${CXX:-clang++-22}" "$sanitize,fuzzer" $folder/*.o -lfmt -larchive -lisal -lnettle -o $folder/fuzzer

cp tests/data/index/cases/*.gz $folder/corpus
for line in 1 2 3 4 5 6 7 8; do head -n $((line * 9)) README.md | gzip; done >$folder/corpus/members
$folder/fuzzer -max_total_time="${1:-300}" -timeout=10 -artifact_prefix=$folder/ $folder/corpus
