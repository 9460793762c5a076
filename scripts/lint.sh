#!/usr/bin/env bash
# Runs the formatters and linters on the named files, or on all. --fix formats them instead.
# clang-tidy needs what `./run.sh test` has put in build/.
set -euo pipefail
cd "$(dirname "$0")/.."

fix=false
if [[ ${1:-} == --fix ]]; then
  fix=true
  shift
fi
mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@")

# Runs a command on the files whose names match a pattern, if there are any.
on() {
  local pattern=$1
  shift
  printf '%s\n' "${files[@]}" | { grep -E "$pattern" || true; } | xargs -r -d '\n' "$@"
}

venv=${XDG_CACHE_HOME:-$HOME/.cache}/surewarp-lint
if [[ ! -x $venv/bin/mypy ]]; then
  /usr/bin/python3 -m venv --system-site-packages "$venv"
  "$venv/bin/pip" install --quiet ruff==0.14.0 mypy==1.18.2
fi

if $fix; then
  on '\.(cpp|hpp|cu|cuh|cl)$' clang-format-22 -i
  on '\.pyi?$' "$venv/bin/ruff" check --quiet --fix-only
  on '\.pyi?$' "$venv/bin/ruff" format --quiet
  exit
fi

on '\.(cpp|hpp|cu|cuh|cl)$' clang-format-22 --dry-run -Werror
on '\.(sh|bash)$|^\.ci/run$' shellcheck
on '\.pyi?$' "$venv/bin/ruff" check --quiet
on '\.pyi?$' "$venv/bin/ruff" format --quiet --check
on '^(bench|python|scripts|tools)/.*\.pyi?$' "$venv/bin/mypy"

# Ninja runs clang-tidy on the sources whose text or headers changed since they last passed.
flags="-std=c++20 -Wall -Wextra -Wno-missing-field-initializers -I. -Iinclude -Isrc -Itests"
flags+=" -Ibuild/embedded $(pkg-config --cflags lua5.4) -isystem build/unpacked/nanobind/include"
flags+=" -isystem $(/usr/bin/python3 -c "import sysconfig; print(sysconfig.get_path('include'))")"
flags+=" -DSUREWARP_VERSION='\"\"' -DSUREWARP_CUDA_ARCHITECTURES='\"\"'"
flags+=$(printf ' -DSUREWARP_WITH_%s' INDEX COMPONENTS SCAN MERSENNE SEPARATION)
if nvcc=$(command -v nvcc); then
  toolkit=$(dirname "$(dirname "$nvcc")")
  flags+=" -isystem $toolkit/include -isystem $toolkit/include/cccl"
else
  echo "lint: no CUDA toolkit, so clang-tidy skips the files that need it" >&2
  mapfile -t files < <(on . grep -L '#include <cuda' | grep -v '\.cu$')
fi
mkdir -p build/lint
{
  cat <<END
builddir = build/lint
rule precompile
  command = (cat cmake/precompiled.txt; for h in \$more; do echo "<\$\$h>"; done) | $
    sed 's/^/#include /' >\$out.hpp && $
    clang++-22 $flags -x c++-header -fpch-instantiate-templates \$out.hpp -o \$out -MD -MF \$out.d
  depfile = \$out.d
  deps = gcc
rule tidy
  command = clang-tidy-22 --quiet \$in -- $flags \$more -Wp,-MMD,\$out.d && touch \$out
  description = clang-tidy \$in
  depfile = \$out.d
  deps = gcc
build build/lint/src.pch: precompile cmake/precompiled.txt
build build/lint/tests.pch: precompile cmake/precompiled.txt
  more = gmock/gmock.h rapidcheck.h
END
  for file in "${files[@]}"; do
    header=build/lint/src.pch
    [[ $file != tests/*_test.cpp ]] || header=build/lint/tests.pch
    case $file in
      *.cpp) more="-include-pch $header" ;;
      *.cu) more="-x cuda --cuda-host-only --cuda-path=$toolkit -Wno-unknown-cuda-version" ;;
      *) continue ;;
    esac
    printf 'build build/lint/%s.passed: tidy %s | .clang-tidy %s\n  more = %s\n' \
      "$file" "$file" "$header" "$more"
  done
} >build/lint/build.ninja
ninja --quiet -f build/lint/build.ninja -j "$(nproc)" -k 0
