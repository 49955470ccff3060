#!/bin/sh
# Random instructions must assemble and disassemble as llvm-mc-22 has them, on each processor.
set -eu

printf '%s\n' gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200 |
    xargs -P 2 -n 1 python3 -B ../shared/tools/encodings_check.py \
        --mc wavec-mc --min-share 0.99 --batches "${BATCHES:-10}" --seed "${SEED:-1}" --mcpu

for cpu in gfx803 gfx900 gfx1030 gfx1100 gfx1201; do
    python3 -B .ci/checks/image_encodings.py --mc wavec-mc --min-share 0.99 --batches 1 --mcpu $cpu
    python3 -B .ci/checks/graphics_encodings.py --mcpu $cpu --every "${EVERY:-5}" \
        ../shared/field/shaders ../shared/field/llvm-graphics
done

# What the tests expect to be refused, llvm-mc-22 refuses too.
grep -v '^#' crates/mc/tests/rejected.txt | while IFS="$(printf '\t')" read -r cpu line _; do
    if echo "$line" | llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu="$cpu" >/dev/null 2>&1; then
        echo "llvm-mc-22 accepts on $cpu: $line"
        exit 1
    fi
done
