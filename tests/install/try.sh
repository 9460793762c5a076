#!/usr/bin/env bash
# Installs surewarp as a user would, then runs its jobs from outside the checkout.
#
#   tests/install/try.sh WAY...
#
#   cmake, archive, deb    from build/; these are among the tests
#   one-job                compiles scan alone; it too is among the tests
#   wheel                  compiles the checkout anew
#   fetch, pip-git         compile its last commit anew
#
# PYTHON names the interpreter for wheel and pip-git.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=${SUREWARP_BUILD:-$root/build}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

build_examples() {
  cmake -S "$root/tests/install/consumer" -B consumer -G Ninja -DEXAMPLES="$root/examples" "$@"
  cmake --build consumer
  ctest --test-dir consumer --output-on-failure --no-tests=error
}

check_program() {
  local prefix=$1
  /usr/bin/python3 "$root/scripts/demo.py" "$prefix/bin/surewarp"
  "$prefix/bin/prpll" -prp 127 | grep "probable prime"
  for name in nvBWT gpuowl milkyway_separation; do "$prefix/bin/$name" --help >/dev/null; done
  grep -qF '\-\-device\-memory' "$prefix/share/man/man1/surewarp.1"
  # shellcheck source=packaging/completion.bash
  source "$prefix/share/bash-completion/completions/surewarp"
  COMP_WORDS=(surewarp separation fit --sta) COMP_CWORD=3
  _surewarp "$prefix/bin/surewarp" --sta fit
  [[ ${COMPREPLY[*]} == "--star-points-file --starts" ]]
}

# An empty entry in a search path stands for the working folder, which may hold any library.
check_search_paths() {
  find "$build" -maxdepth 3 -type f -regex '.*/\(surewarp\|libsurewarp.so.*\|_native.*so\)' \
    -exec readelf -d {} + | grep -E 'R(UN)?PATH' >search_paths
  if grep -E '\[:|::|:]' search_paths; then return 1; fi
}

try_cmake() {
  check_search_paths
  cmake --install "$build" --prefix installed >/dev/null
  build_examples -DCMAKE_PREFIX_PATH="$PWD/installed"
  check_program "$PWD/installed"
  nm -DC --defined-only installed/lib/libsurewarp.so | cut -c20- | sed 's/[([<].*//' |
    grep -o '\w\+' | sort -u >exported
  [[ -s exported ]]
  while read -r word; do
    [[ $word =~ ^(typeinfo|vtable)$ ]] || grep -rqw "$word" installed/include ||
      { echo "The library exports $word, which no header has" && return 1; }
  done <exported
}

try_archive() {
  cpack --config "$build/CPackConfig.cmake" -G TGZ -B .
  mkdir moved
  tar -xf surewarp-*.tar.gz -C moved --strip-components=1
  # Nothing but the C and C++ runtimes may come from this machine.
  ldd moved/bin/surewarp moved/lib/libsurewarp.so >libraries
  if grep '=>' libraries | grep -vE "=> $PWD/moved/|lib(c|m|gcc_s|stdc\+\+)\.so"; then return 1; fi
  if grep -q '^SUREWARP_HAS_CUDA:.*=ON' "$build/CMakeCache.txt"; then
    ls moved/lib/surewarp/libnvrtc{,-builtins}.so.*
  fi
  check_program "$PWD/moved"
}

try_deb() {
  cpack --config "$build/CPackConfig.cmake" -G DEB -B .
  dpkg-deb --field surewarp_*.deb Depends | grep libgmp
  dpkg-deb -x surewarp_*.deb unpacked
  check_program "$PWD/unpacked/usr"
}

# A project that takes scan alone, where the other jobs' libraries and the program's are not found.
try_one-job() {
  mkdir packages
  for name in libarchive libisal nettle; do
    pkg-config --print-requires-private "$name" | cut -d' ' -f1 | cat - <(echo "$name") |
      xargs -r pkg-config --path | xargs -r cp -t packages
  done
  PKG_CONFIG_LIBDIR=$PWD/packages build_examples -DSOURCE="$root" -DSUREWARP_JOBS=scan \
    -DSUREWARP_CUDA=OFF -DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,nlohmann_json}=ON
}

try_fetch() {
  build_examples -DGIT_URL="file://$root" -DGIT_TAG="$(git -C "$root" rev-parse HEAD)"
}

check_python() {
  venv/bin/pip install --quiet "$1" pytest scipy matplotlib
  MPLBACKEND=agg venv/bin/python -m pytest -q -rs "$root/tests/python"
}

try_wheel() {
  "${PYTHON:-python3}" -m venv venv
  venv/bin/pip wheel --no-deps "$root"
  check_python surewarp-*.whl
}

try_pip-git() {
  "${PYTHON:-python3}" -m venv venv
  check_python "git+file://$root"
}

for way in "$@"; do
  mkdir "$work/$way"
  cd "$work/$way"
  "try_$way"
done
