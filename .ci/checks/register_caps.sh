#!/usr/bin/env bash
# With few registers, most kernels spill. They must still pass the checker and run right.
set -euo pipefail
tools=../shared/tools corpus=../shared/corpus

python3 $tools/run.py --llc 'wavec-llc -verify-machineinstrs -max-vgprs=24 -max-sgprs=24' \
  --sim wavec-sim $corpus/tinygrad $corpus/reports

# Each batch of random programs has caps of its own, drawn from a fixed seed.
RANDOM=1
for ((first = 0; first < ${PROGRAMS:-1000}; first += 50)); do
  wavec-sim fuzz $first..$((first + 50)) \
    --max-vgprs $((6 + RANDOM % 60)) --max-sgprs $((10 + RANDOM % 40))
done
