#!/usr/bin/env bash
# Installs whichever are missing of the Debian or Ubuntu packages in the named groups, which
# cmake/packages.txt lists. It fails where apt cannot be used, or has packages too old.
#
#   scripts/packages.sh build [demo] [test] [lint] [ports] [windows] [wine]
set -euo pipefail
root=$(dirname "$(realpath "$0")")/..

# Debian 12 has this C library, and Ubuntu 22.04 an older one.
if ! type -P dpkg-query >/dev/null ||
  dpkg --compare-versions "$(dpkg-query -W -f '${Version}\n' libc6 | sed -n 1p)" lt 2.36; then
  echo "This is not Debian 12, Ubuntu 24.04 or later, so nothing comes from apt." >&2
  exit 1
fi

# Only an administrator is asked for a password.
as_root() {
  if ((EUID == 0)); then
    "$@"
  elif id -nG | grep -qwE 'sudo|admin'; then
    sudo "$@"
  else
    sudo --non-interactive "$@"
  fi
}

# Container images tell dpkg to drop /usr/share/doc, which is where the example genome lives.
bowtie=/usr/share/doc/bowtie

is_installed() {
  [[ $1 != bowtie-examples || -e $bowtie/examples/genomes/NC_008253.fna.gz ]] &&
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

missing=()
while read -r group _ packages _; do
  [[ " $* " == *" $group "* && $packages != - ]] || continue
  for package in ${packages//,/ }; do
    is_installed "$package" || missing+=("$package")
  done
done < <(grep '^[a-z]' "$root/cmake/packages.txt")
if ((${#missing[@]} > 0)); then
  if ! as_root true 2>/dev/null; then
    echo "Packages are missing, which root would install with: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    --reinstall -o "DPkg::Options::=--path-include=$bowtie*" "${missing[@]}" >/dev/null
fi

# The BOINC client is only unpacked, since installing would start it as a service.
unpacked=$root/build/unpacked
if [[ " $* " == *" test "* && ! -e $unpacked/usr/bin/boinc ]]; then
  mkdir -p "$unpacked"
  cd "$unpacked"
  apt-get download -qq boinc-client 2>/dev/null ||
    { as_root apt-get update -qq && apt-get download -qq boinc-client; }
  dpkg-deb -x boinc-client_*.deb .
fi

# The libraries whose tables and arrays the Python tests pass in. PySpark has no wheel.
requirements=$root/tests/python/requirements.txt
if [[ " $* " == *" test "* ]] && ! cmp -s "$requirements" "$unpacked/python/requirements.txt"; then
  rm -rf "$unpacked/python"
  /usr/bin/python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: \
    --no-binary pyspark --root-user-action=ignore --target "$unpacked/python" -r "$requirements"
  cp "$requirements" "$unpacked/python"
fi
