#!/bin/sh
# A sample of the corpus must run right on the processors besides gfx1100.
set -eu

corpus=../shared/corpus
for cpu in gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1200; do
    python3 -B ../shared/tools/run.py --llc 'wavec-llc -verify-machineinstrs' --sim wavec-sim \
        --mcpu "$cpu" --every "${EVERY:-5}" \
        "$corpus/piglit" "$corpus/tinygrad" "$corpus/triton" "$corpus/frontends" "$corpus/reports"
done
