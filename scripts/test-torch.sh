#!/usr/bin/env bash
# Runs the tests of surewarp.torch with conda-forge's PyTorch for the CPU.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$(scripts/port-tools.sh torch)/bin/python

exec env SUREWARP_REQUIRE_TORCH=1 PYTHONPATH="${SUREWARP_BUILD:-build}/python" \
  "$python" -m pytest -q -rs tests/python/test_torch.py "$@"
