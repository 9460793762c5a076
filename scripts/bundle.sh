#!/usr/bin/env bash
# Packs built programs with their shared libraries, and the tests' and benchmarks' files, to run
# them on a GPU host that cannot build the project.
#
#   scripts/bundle.sh OUT.tar.xz [PROGRAM...]     default: every program in build/
#
# There: mkdir /tmp/sw && tar -xf OUT.tar.xz -C /tmp/sw && cd /tmp/sw && . ./activate
set -euo pipefail
out=$(realpath -m "$1")
shift
cd "$(dirname "$0")/.."
programs=("$@")
if ((${#programs[@]} == 0)); then
  mapfile -t programs < <(find build -maxdepth 1 -type f -executable ! -name '*_emulated')
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/build" "$stage/lib" "$(dirname "$out")"
cp -r bench tests tools pyproject.toml "$stage"
cp "${programs[@]}" "$stage/build"
strip "$stage"/build/*
cp -r build/stand-in "$stage/build"
# The host brings the C and C++ runtimes.
ldd "${programs[@]}" | awk '$2 == "=>" {print $1, $3}' | sort -u | while read -r name path; do
  if [[ ! $name =~ ^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so ]]; then
    cp "$path" "$stage/lib/$name"
  fi
done
cat >"$stage/activate" <<'END'
export LD_LIBRARY_PATH=$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PATH=$PWD/build:$PATH
export SUREWARP_REQUIRE_GPU=1
END
# The programs share most of their bytes, which only a large dictionary finds.
tar -C "$stage" -c . | xz -T1 --lzma2=preset=0,dict=256MiB >"$out"
