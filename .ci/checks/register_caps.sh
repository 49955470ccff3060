#!/usr/bin/env bash
# With few registers, most kernels spill. They must still pass the checker and run right.
set -euo pipefail
tools=../shared/tools corpus=../shared/corpus

python3 $tools/run.py --llc 'wavec-llc -verify-machineinstrs -max-vgprs=24 -max-sgprs=24' \
  --sim wavec-sim $corpus/tinygrad $corpus/reports
