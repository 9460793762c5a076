#!/usr/bin/env bash
# Installs whichever are missing of the Debian or Ubuntu packages in the named groups.
#
#   scripts/packages.sh build [demo] [test] [lint]
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build pkgconf libarchive-dev libb2-dev libcli11-dev libfmt-dev libgmp-dev
    libhwy-dev libisal-dev liblua5.4-dev libnlopt-dev libpugixml-dev nettle-dev
    nlohmann-json3-dev opencl-c-headers ocl-icd-libopencl1"
  [demo]="bowtie-examples python3-numpy python3-scipy"
  [test]="bwa bzip2 libboinc7 libboost-context-dev libgmock-dev libgtest-dev
    libcurl4 librapidcheck-dev libxss1 oclgrind pocl-opencl-icd python3-pytest xz-utils zstd"
  [lint]="ccache clang-format-22 clang-tidy-22 git python3-venv shellcheck"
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

# Installing the BOINC client would start it as a service, so the tests get an unpacked copy.
client=$(dirname "$(realpath "$0")")/../build/boinc-client
if [[ " $* " == *" test "* && ! -x $client/usr/bin/boinc ]]; then
  mkdir -p "$client"
  ((${#missing[@]} > 0)) || as_root apt-get update -qq
  (cd "$client" && apt-get download -qq boinc-client && dpkg-deb -x boinc-client_*.deb .)
fi
