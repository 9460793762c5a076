#!/usr/bin/env bash
# Installs whichever are missing of the Debian or Ubuntu packages in the named groups.
#
#   scripts/packages.sh build [demo] [test] [release] [lint]
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build pkgconf libarchive-dev libb2-dev libcli11-dev libfmt-dev libgmp-dev
    libhwy-dev libisal-dev liblua5.4-dev libnlopt-dev libpugixml-dev nettle-dev
    nlohmann-json3-dev opencl-c-headers ocl-icd-libopencl1"
  [demo]="bowtie-examples python3-numpy python3-scipy"
  [test]="bwa bzip2 libboinc7 libboost-context-dev libcurl4 libgmock-dev libgtest-dev
    librapidcheck-dev libxss1 oclgrind pocl-opencl-icd python3-dev python3-matplotlib python3-pip
    python3-pytest xz-utils zstd"
  [release]="dpkg-dev file"
  [lint]="ccache clang-22 clang-format-22 clang-tidy-22 git libclang-rt-22-dev llvm-22
    python3-venv shellcheck"
)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Container images tell dpkg to drop /usr/share/doc, which is where the example genome lives.
bowtie=/usr/share/doc/bowtie

is_installed() {
  [[ $1 != bowtie-examples || -e $bowtie/examples/genomes/NC_008253.fna.gz ]] &&
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

missing=()
for group in "$@"; do
  for package in ${groups[$group]}; do
    is_installed "$package" || missing+=("$package")
  done
done
if ((${#missing[@]} > 0)); then
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    --reinstall -o "DPkg::Options::=--path-include=$bowtie*" "${missing[@]}" >/dev/null
fi

# The tests need two things more, unpacked beside the build: Debian 12 has no nanobind, and
# installing the BOINC client would start it as a service.
root=$(dirname "$(realpath "$0")")/..
unpacked=$root/build/unpacked
if [[ " $* " == *" test "* && ! -d $unpacked/nanobind ]]; then
  mkdir -p "$unpacked"
  cd "$unpacked"
  ((${#missing[@]} > 0)) || as_root apt-get update -qq
  apt-get download -qq boinc-client
  dpkg-deb -x boinc-client_*.deb .
  /usr/bin/python3 -m pip install --quiet --no-deps --root-user-action=ignore --target . nanobind==3.1.0
fi

# The libraries whose tables and arrays the Python tests pass in.
if [[ " $* " == *" test "* && ! -d $unpacked/python/polars ]]; then
  /usr/bin/python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: \
    --root-user-action=ignore --target "$unpacked/python" -r "$root/tests/python/requirements.txt"
fi
