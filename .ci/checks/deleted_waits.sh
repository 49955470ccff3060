#!/bin/sh
# The static check must notice a wait or hazard padding that is deleted from llc-22's code.
set -eu

corpus=../shared/corpus
python3 -B .ci/checks/deleted_waits.py --every 9 "$corpus/piglit" "$corpus/tinygrad" "$corpus/triton"
