#!/usr/bin/env bash
# Installs missing packages, builds build/surewarp, then:
#
#   ./run.sh demo         runs all five jobs and checks their results
#   ./run.sh test [...]   runs the tests; further arguments go to ctest
#   ./run.sh ARGUMENTS    runs surewarp
set -euo pipefail
root=$(dirname "$(realpath "$0")")
build=$root/build

# prepare TARGET GROUP...: builds the target with these groups of packages.
# Standard input and output are left alone, since they may be surewarp's data.
prepare() {
  local target=$1
  shift
  if command -v dpkg-query >/dev/null; then "$root/scripts/packages.sh" "$@"; fi
  local options=(-S "$root" -B "$build" -G Ninja --log-level=WARNING)
  if [[ $target == all ]]; then
    cmake "${options[@]}" -DSUREWARP_TESTS=ON -DSUREWARP_PYTHON_MODULE=ON \
      -DPython_EXECUTABLE=/usr/bin/python3 -Dnanobind_ROOT="$build/unpacked/nanobind/cmake"
  elif [[ ! -e $build/build.ninja ]]; then
    cmake "${options[@]}" -DSUREWARP_TESTS=OFF
  fi
  if ! grep -q '^SUREWARP_HAS_CUDA:.*=ON' "$build/CMakeCache.txt"; then
    echo "No CUDA toolkit was found, so index, components and scan are built for the CPU only."
  fi
  cmake --build "$build" --target "$target" | sed -u '/^ninja: no work to do/d'
} </dev/null >&2

case ${1:-} in
  demo)
    prepare surewarp_program build demo
    exec /usr/bin/python3 "$root/scripts/demo.py" "$build/surewarp"
    ;;
  test)
    prepare all build demo test release
    # One more than the cores, since some tests only wait.
    exec ctest --test-dir "$build" --output-on-failure --no-tests=error -j $(($(nproc) + 1)) "${@:2}"
    ;;
  *)
    prepare surewarp_program build
    exec "$build/surewarp" "$@"
    ;;
esac
