#!/usr/bin/env bash
# Builds a release in build-release/, with conda-forge's toolchain: for glibc 2.28, and for every
# NVIDIA card that CUDA 12.9 knows. It needs micromamba or conda, and no root.
#
#   scripts/release.sh [archive] [deb] [conda] [wheel] [wheel-3.11] [windows] [-DOPTION=VALUE...]
#
# By default it builds all six kinds. The options go to CMake, for Linux. Windows needs Debian.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
out=$PWD/build-release
work=$out/work
tools=$work/toolchain
build=$work/program
machine=$(uname -m)

kinds=()
groups=(build release cuda)
options=(-DSUREWARP_EVERY_CARD=ON -DSUREWARP_STATIC_RUNTIME=ON
  -DCMAKE_REQUIRE_FIND_PACKAGE_CUDAToolkit=ON)
for word in "$@"; do
  case $word in
    archive | deb | conda | wheel | wheel-3.11 | windows) kinds+=("$word") ;;
    -DSUREWARP_CUDA=OFF) options+=("$word") groups=(build release) ;;
    -D*) options+=("$word") ;;
    *) sed -n '2,7s/^# \?//p' scripts/release.sh >&2 && exit 2 ;;
  esac
done
((${#kinds[@]} > 0)) || kinds=(archive deb conda wheel wheel-3.11 windows)

# With Debian's tools, so before those of conda-forge take their place.
[[ " ${kinds[*]} " != *" windows "* ]] || scripts/windows.sh zip

build_for_linux() {
  scripts/conda-packages.sh "$tools" "${groups[@]}"
  unset CFLAGS CXXFLAGS CUDAFLAGS LDFLAGS CMAKE_ARGS CPATH LIBRARY_PATH LD_LIBRARY_PATH \
    PKG_CONFIG_PATH PYTHONPATH
  export PATH=$tools/bin:$PATH CMAKE_TOOLCHAIN_FILE=$tools/toolchain.cmake
  # Each wheel has a build folder beside this one, and takes its objects from ccache.
  cmake --fresh -S . -B "$build" -G Ninja --log-level=WARNING --no-warn-unused-cli \
    -DSUREWARP_TESTS=OFF "${options[@]}"
  cmake --build "$build"
  version=$("$build/surewarp" --version | cut -d' ' -f2)
  name=surewarp-$version-linux-$machine
}
[[ ${kinds[*]} == windows ]] || build_for_linux

stage=$work/stage
rm -rf "$stage" "$out"/{surewarp*,conda,SHA256SUMS}
mkdir -p "$stage"

write_notices() { python packaging/notices.py "$1" "$tools" --bundled-for "$build/surewarp" "${@:2}"; }

# The content of the archive and of the .deb, in the folder $1.
install_everything() {
  for component in Unspecified dependencies; do
    cmake --install "$build" --prefix "$1" --component "$component" --strip >/dev/null
  done
  cmake --install "$build" --prefix "$1" --component nvrtc >/dev/null
  write_notices "$1/share/doc/surewarp/licenses" --nvrtc
  packaging/check-portable.sh "$1"
}

make_archive() {
  install_everything "$stage/$name"
  (cd "$stage/$name" && find . -type f -print0 | sort -z | xargs -0 sha256sum) >"$stage/sums"
  mv "$stage/sums" "$stage/$name/share/doc/surewarp/SHA256SUMS"
  tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner -czf "$out/$name.tar.gz" "$name"
}

make_deb() {
  install_everything "$stage/deb/usr"
  cpack --config packaging/deb.cmake -B "$stage/cpack" -R "$version" \
    -D "CPACK_INSTALLED_DIRECTORIES=$stage/deb;/" >/dev/null
  mv "$stage"/cpack/*.deb "$out"
}

make_conda() {
  mkdir -p "$stage/conda" "$out/conda"
  # The package must ask for the libraries that were linked, and not for their newest versions.
  basename -a "$tools"/conda-meta/*.json | grep -v '^python-' |
    sed -E 's/(.*)-([^-]*)-[^-]*$/\1: ["\2"]/' >"$stage/linked.yaml"
  SUREWARP_BUILD=$build SUREWARP_TOOLCHAIN=$tools \
    rattler-build build --recipe packaging/conda --variant-config "$stage/linked.yaml" \
    --output-dir "$stage/conda" --channel conda-forge
  mv "$stage"/conda/{linux-*,noarch} "$out/conda"
  chmod -R a+r "$out/conda" # rattler-build leaves the package to its owner alone
}

# make_wheel_for PYTHON: auditwheel copies the libraries in, under names that clash with no others.
make_wheel_for() {
  local folder
  folder=$stage/$("$1" -c 'import sys; print(sys.implementation.cache_tag)')
  write_notices "$folder/licenses"
  rm -rf "$work/wheel"
  # As arguments, of which the last counts. A `cmake.define` that is given twice becomes a list.
  "$1" -m pip wheel --quiet --no-deps --wheel-dir "$folder" -C build-dir="$work/wheel" \
    -C install.components=python -C cmake.define.SUREWARP_NOTICES="$folder/licenses" \
    "${options[@]/#/-Ccmake.args=}" .
  auditwheel repair --plat "manylinux_2_28_$machine" --only-plat --wheel-dir "$folder/repaired" \
    "$folder"/*.whl
  python -m zipfile --extract "$folder"/repaired/*.whl "$folder/unpacked"
  packaging/check-portable.sh "$folder/unpacked"
  if (($(stat -c %s "$folder"/repaired/*.whl) > 30000000)); then
    echo "The wheel is larger than 30 MB" >&2
    exit 1
  fi
  mv "$folder"/repaired/*.whl "$out"
}

make_wheel() { make_wheel_for "$tools/bin/python"; }

make_wheel-3.11() {
  scripts/conda-packages.sh "$work/python3.11" python=3.11 'pip>=23.1'
  make_wheel_for "$work/python3.11/bin/python"
}

make_windows() { cp build-windows/surewarp-*.zip "$out"; }

for kind in "${kinds[@]}"; do "make_$kind"; done
cd "$out"
find . -path ./work -prune -o -type f -name 'surewarp*' -printf '%P\0' | sort -z |
  xargs -0 sha256sum | tee "$stage/sums"
mv "$stage/sums" SHA256SUMS
