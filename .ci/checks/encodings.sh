#!/bin/sh
# Random instructions must assemble and disassemble as llvm-mc-22 has them, on each processor.
set -eu

printf '%s\n' gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200 |
    xargs -P 2 -n 1 python3 -B ../shared/tools/encodings_check.py \
        --mc wavec-mc --min-share 0.99 --batches "${BATCHES:-10}" --seed "${SEED:-1}" --mcpu
