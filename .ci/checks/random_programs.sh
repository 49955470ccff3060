#!/bin/sh
# Compiled random programs must agree with the interpreter.
set -eu

fuzz() {
    wavec-sim fuzz --out target/fuzz-failures --attempts 500 "$@"
}
fuzz 0..1000
fuzz 1000..1150 --no-optimize
fuzz 1150..1300 --max-vgprs 48 --max-sgprs 48
fuzz 1300..1450 --mattr +wavefrontsize64
for cpu in gfx803 gfx900 gfx942 gfx1030 gfx1200 gfx1201; do
    fuzz 1450..1600 --mcpu "$cpu"
done
for cpu in gfx600 gfx701 gfx908 gfx1010; do
    fuzz 1450..1490 --mcpu "$cpu"
done
fuzz 2000..2100 --unoptimised
fuzz 2100..2200 --unoptimised --mcpu gfx942
