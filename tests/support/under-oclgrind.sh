#!/usr/bin/env bash
# Runs a test program's *Races* tests with Oclgrind as the only OpenCL device.
# Oclgrind reports races and overruns in a log but leaves the exit status alone.
set -euo pipefail
program=$1 library=$2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
echo "$library" >"$folder/oclgrind.icd"
env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$folder" OCLGRIND_DATA_RACES=1 OCLGRIND_LOG="$folder/log" \
  "$program" --gtest_filter='*Races*/opencl_cpu'
if [[ ! -e $folder/log ]]; then
  echo "Oclgrind never ran" >&2
  exit 1
elif [[ -s $folder/log ]]; then
  head -n 100 "$folder/log" >&2
  exit 1
fi
