#!/usr/bin/env bash
# Builds surewarp.exe from Debian, with mingw-w64, in build-windows/.
#
#   scripts/windows.sh zip           makes the package there
#   scripts/windows.sh build         makes that and the tests
#   scripts/windows.sh test [...]    tests it and the library under Wine; the rest goes to ctest
#   scripts/windows.sh bench         times it under Wine
#
# The last two compare with the Linux program, which `./run.sh test` has put in build/.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
build=$PWD/build-windows

# build_with TESTS: the zip, whose content stays in package/.
build_with() {
  scripts/packages.sh build windows
  SUREWARP_WINDOWS_LIBRARIES=$(scripts/port-tools.sh windows)
  export SUREWARP_WINDOWS_LIBRARIES
  cmake -S . -B "$build" -G Ninja --log-level=WARNING --no-warn-unused-cli \
    --toolchain packaging/windows/toolchain.cmake -DSUREWARP_TESTS="$1"
  cmake --build "$build"
  rm -rf "$build"/{package,*.zip}
  cmake --install "$build" --prefix "$build/package" --strip >/dev/null
  local name
  name=surewarp-$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")-windows-x86_64
  (cd "$build/package" && cmake -E tar cf "../$name.zip" --format=zip -- *)
}

start_wine() {
  scripts/packages.sh wine
  # Wine is to fetch no add-on, make no menu entry and show no debugger's window.
  export WINEPREFIX=$build/wine WINEDEBUG=-all LC_ALL=C.UTF-8 \
    WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
  mkdir -p "$WINEPREFIX"
  trap 'wineserver --kill && wineserver --wait || true' EXIT
  # Both leave processes behind, which would hold a pipe open.
  { wineserver --persistent && WINEDEBUG=fixme-all wine wineboot; } </dev/null &>"$build/wine.log" ||
    { cat "$build/wine.log" && echo "Wine did not start." && exit 1; } >&2
}

case ${1:-} in
  zip)
    build_with OFF
    echo "$build"/*.zip
    ;;
  build) build_with ON ;;
  test)
    build_with ON
    start_wine
    ctest --test-dir "$build" --output-on-failure --no-tests=error -j $(($(nproc) + 1)) "${@:2}"
    ;;
  bench)
    build_with OFF
    start_wine
    /usr/bin/python3 bench/builds.py --device cpu --runs 15 "${@:2}" wine "$build/package/surewarp.exe"
    ;;
  *) sed -n '2,9s/^# \?//p' scripts/windows.sh >&2 && exit 2 ;;
esac
