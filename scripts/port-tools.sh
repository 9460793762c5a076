#!/usr/bin/env bash
# Prints the folder of a tool for other platforms, and fetches it the first time. Nothing is
# installed, so that Intel's OpenCL drivers stay hidden from other programs.
#
#   scripts/port-tools.sh arm64|darwin|windows|rocm|intel-cpu|intel-gpu|nvdisasm|torch
set -euo pipefail
tool=${1:?name a tool}
folder=${SUREWARP_PORT_TOOLS:-$HOME/.cache/surewarp-ports}/$tool

from_conda_forge() {
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
}

# from_debian ARCHITECTURE PACKAGE...: with all that they need but the C and C++ libraries.
from_debian() {
  local state=$folder/apt package
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  local options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State=$state"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o APT::Sandbox::User="$(id -un)")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --download-only --no-install-recommends "${@:2}"
  rm -f "$state"/archives/{libc6,libc-dev,libstdc++,linux-libc-dev}*.deb
  for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$folder"; done
  rm -r "$state"
}

# Its arguments only make the recipe change with the script.
windows=$(dirname "$0")/../packaging/windows
for_windows() { "$windows/libraries.sh" "$folder"; }

# Those of the build and its tests, but for Python's.
libraries=$(awk '$1 ~ /^(build|test)$/ && $3 ~ /-(dev|headers)$/ && $2 != "Python" {print $3}' \
  "$(dirname "$0")/../cmake/packages.txt" | tr ',\n' ' ')
declare -A recipes=(
  [arm64]="from_debian arm64 $libraries"
  [darwin]="from_conda_forge --no-deps zig_impl_linux-64=0.15" # for its copy of Apple's headers
  [windows]="for_windows $(cat "$windows"/{libraries.sh,notices.md,toolchain.cmake} | cksum)"
  [rocm]="from_conda_forge --no-deps rocm-device-libs=6.4"
  [intel-cpu]="from_conda_forge intel-opencl-rt"
  [intel-gpu]="from_debian amd64 intel-opencl-icd"
  [torch]="from_conda_forge python=3.11 pytorch=*=cpu_generic* pytest"
  [nvdisasm]="from_conda_forge --no-deps cuda-nvdisasm=13"
)
recipe=${recipes[$tool]:?there is no such tool}

mkdir -p "$(dirname "$folder")"
exec 9>"$folder.lock"
flock 9
if [[ ! -e $folder/recipe || $(<"$folder/recipe") != "$recipe" ]]; then
  rm -rf "$folder"
  read -ra words <<<"$recipe"
  "${words[@]}" >&2
  echo "$recipe" >"$folder/recipe"
fi
echo "$folder"
