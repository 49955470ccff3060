#!/bin/sh
# A sample of the corpus must run right on the processors besides gfx1100.
set -eu

corpus=../shared/corpus
for cpu in gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1200; do
    python3 -B ../shared/tools/run.py --llc 'wavec-llc -verify-machineinstrs' --sim wavec-sim \
        --mcpu "$cpu" --every "${EVERY:-5}" \
        "$corpus/piglit" "$corpus/tinygrad" "$corpus/triton" "$corpus/frontends" "$corpus/reports"
done
# This sample has none of the cases that need a later processor.
for cpu in gfx600 gfx701 gfx908 gfx1010; do
    python3 -B ../shared/tools/run.py --llc 'wavec-llc -verify-machineinstrs' --sim wavec-sim \
        --mcpu "$cpu" --every 17 "$corpus/piglit" "$corpus/tinygrad"
done
