#!/usr/bin/env bash
# Runs the formatters and linters on the named files, or on all. --fix formats them instead.
# clang-tidy reads build/compile_commands.json, so configure build/ first.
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

# Sources that this build left out borrow the flags of their neighbours.
tidy=(-P "$(nproc)" -I % clang-tidy-22 --quiet %)
on '\.cpp$' "${tidy[@]}" -p build --extra-arg=-Wno-unknown-warning-option
if nvcc=$(command -v nvcc); then
  toolkit=$(dirname "$(dirname "$nvcc")")
  on '\.cu$' "${tidy[@]}" -- -std=c++20 -x cuda --cuda-host-only --cuda-path="$toolkit" \
    -isystem "$toolkit/include/cccl" -Wno-unknown-cuda-version -I. -Iinclude -Isrc -Itests
else
  echo "lint: no CUDA toolkit, so clang-tidy skips the .cu files" >&2
fi
