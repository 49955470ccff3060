#!/bin/sh
# wavec's code and llc-22's must agree with the interpreter, on real shaders and on random ones.
set -eu

for cpu in gfx600 gfx701 gfx803 gfx900 gfx1030 gfx1100; do
    wavec-sim compare --mcpu $cpu --peer 'llc-22 -O2' ../shared/field/shaders/*-$cpu.ll
done
for cpu in gfx803 gfx900 gfx1030 gfx1100 gfx1201; do
    set -- fuzz 200..240 --pixels --mcpu $cpu --out target/fuzz-failures
    wavec-sim "$@"
    # llc is wrong for some later seeds, as docs/checking.md says.
    wavec-sim "$@" --features all,-flat --llc 'llc-22 -O2' --allow llvm-22
done
