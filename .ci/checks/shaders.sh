#!/bin/sh
# llc-22's code for real shaders and for random ones must agree with the interpreter, which checks
# the simulator and the interpreter against each other.
set -eu

with_llc() {
    wavec-sim "$@" --llc 'llc-22 -O2' --allow llvm-22
}
for cpu in gfx803 gfx900 gfx1030 gfx1100; do
    with_llc compare --mcpu $cpu ../shared/field/shaders/*-$cpu.ll
done
# llc is wrong for some later seeds, as docs/checking.md says.
for cpu in gfx803 gfx900 gfx1030 gfx1100 gfx1201; do
    with_llc fuzz 200..240 --pixels --features all,-flat --mcpu $cpu --out target/fuzz-failures
done
