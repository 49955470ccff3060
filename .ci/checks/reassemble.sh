#!/bin/sh
# llc-22's assembly must give the same object through wavec-mc as through llvm-mc-22, and
# wavec-llc's assembly through llvm-mc-22 the same as its own object.
set -eu
. .ci/checks/names.inc

corpus=../shared/corpus
compare() {
    python3 -B .ci/checks/reassemble.py "$@" "$corpus/piglit" "$corpus/tinygrad" "$corpus/apps"
}
for cpu in gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200; do
    compare --route assembler --mcpu "$cpu" --every "${EVERY:-23}"
done
for cpu in gfx600 gfx701 gfx1010; do
    compare --route assembler --mcpu "$cpu" --every "${EVERY:-97}"
done
for cpu in $(processors); do
    compare --route printer --mcpu "$cpu" --every "${EVERY:-23}"
done
# The sample has too few 16-bit kernels, whose high halves llvm-mc reads only in some instructions here.
python3 -B .ci/checks/reassemble.py --route printer --mcpu gfx1200 "$corpus/tinygrad"
