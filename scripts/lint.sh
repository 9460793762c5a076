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
on '^(bench|packaging|python|scripts|tools)/.*\.pyi?$' "$venv/bin/mypy"

flags="-std=c++20 -Wall -Wextra -Wno-missing-field-initializers -I. -Iinclude -Isrc -Itests"
flags+=" -Ibuild/embedded $(pkg-config --cflags lua5.4) -isystem build/unpacked/nanobind/include"
flags+=" -isystem $(/usr/bin/python3 -c "import sysconfig; print(sysconfig.get_path('include'))")"
flags+=$(printf " -D%s='\"\"'" SUREWARP_VERSION SUREWARP_CUDA_ARCHITECTURES STAND_IN_FOLDER)
flags+=$(printf ' -D%s=1' SUREWARP_WITH_{INDEX,COMPONENTS,SCAN,MERSENNE,SEPARATION} MAJOR)
mingw=/usr/lib/gcc/x86_64-w64-mingw32/12-posix/include/c++
for_windows="--target=x86_64-w64-mingw32 -nostdinc++ -isystem $mingw -isystem $mingw/x86_64-w64-mingw32"
for_windows+=" -idirafter /usr/include"
declare -A unchecked
while read -r file; do unchecked[$file]=1; done < <(on '\.(cpp|cu)$' printf '%s\n')
if nvcc=$(command -v nvcc); then
  toolkit=$(dirname "$(dirname "$nvcc")")
  flags+=" -isystem $toolkit/include -isystem $toolkit/include/cccl"
else
  echo "lint: no CUDA toolkit, so clang-tidy skips the files that need it" >&2
  while read -r file; do unset 'unchecked[$file]'; done < <(git ls-files '*.cu' '*/cuda/runtime.cpp')
fi

# Ninja runs clang-tidy only where a source or its headers changed since they last passed. Most of
# the time goes on the standard headers, so the sources that the build joins are joined here too.
# They are joined as text, since some checks see only the main file; a finding is then shown again
# with its own file and line.
mkdir -p build/lint
{
  cat <<END
builddir = build/lint
rule apart
  command = clang-tidy-22 --quiet \$in -- $flags \$more -Wp,-MMD,\$out.d && touch \$out
  depfile = \$out.d
  deps = gcc
rule joined
  command = cat \$in >\$out.cpp && clang-tidy-22 --quiet --config-file=.clang-tidy $
    --checks=-readability-duplicate-include \$out.cpp -- $flags \$more -Wp,-MMD,\$out.d $
    >/dev/null 2>&1 && touch \$out || clang-tidy-22 --quiet \$in -- $flags
  depfile = \$out.d
  deps = gcc
END
  if (($# == 0)); then
    for unit in build/{src,tests}/*/CMakeFiles/*/Unity/*.cxx; do
      mapfile -t sources < <(sed -n "s|^#include \"$(pwd -P)/\(.*\)\"|\1|p" "$unit")
      echo "build build/lint/${unit#build/}.passed: joined ${sources[*]} | .clang-tidy"
      echo "  more = -iquote $(dirname "${sources[0]}")"
      for file in "${sources[@]}"; do unset 'unchecked[$file]'; done
    done
  fi
  for file in "${!unchecked[@]}"; do
    echo "build build/lint/$file.passed: apart $file | .clang-tidy"
    [[ $file != */windows/* ]] || echo "  more = $for_windows"
    [[ $file != *.cu ]] || echo "  more = -x cuda --cuda-host-only --cuda-path=$toolkit -Wno-unknown-cuda-version"
  done
} >build/lint/build.ninja
ninja --quiet -f build/lint/build.ninja -j "$(nproc)" -k 0
