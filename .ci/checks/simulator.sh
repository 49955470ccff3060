#!/bin/sh
# The simulator must pass llc-22's code, strictly and on every path, but for the rules that LLVM 22
# lacks. The interpreter must give the expected values wherever it supports the IR.
set -eu

corpus=../shared/corpus status=0
# A report on one processor must not hide the others: some are llc's own faults.
run() {
    python3 -B ../shared/tools/run.py --llc 'llc-22 -O2' --sim 'wavec-sim --check --allow llvm-22' "$@" \
        "$corpus/piglit" "$corpus/tinygrad" "$corpus/triton" || status=1
}
run --every "${EVERY:-7}"
for cpu in gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1200; do
    run --every "${EVERY:-47}" --mcpu "$cpu"
done

count=0
for case in "$corpus"/piglit/*.ll "$corpus"/tinygrad*/*.ll "$corpus"/triton*/*-gfx1100.ll "$corpus"/reports/*.ll; do
    if ! grep -q ' asm \|llvm\.amdgcn\.\(wmma\|mfma\)' "$case"; then
        said=$(wavec-sim "$case" "${case%.ll}.json" 2>&1) || { echo "$said"; exit 1; }
        count=$((count + 1))
    fi
done
echo "the interpreter passes $count cases"
exit $status
