#!/usr/bin/env bash
# Builds a .deb and a relocatable .tar.gz, for every NVIDIA card that the toolkit knows, in
# build-release/. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build release
cmake -S . -B build-release -G Ninja -DSUREWARP_TESTS=OFF -DSUREWARP_EVERY_CARD=ON "$@"
cmake --build build-release --target package
