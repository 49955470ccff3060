#!/bin/sh
# Compiled random programs must agree with the interpreter.
set -eu

fuzz() {
    wavec-sim fuzz --out target/fuzz-failures --attempts 500 "$@"
}
fuzz 0..1500
fuzz 1500..1700 --no-optimize
fuzz 1700..1900 --max-vgprs 48 --max-sgprs 48
fuzz 2000..2300 --mattr +wavefrontsize64
fuzz 2300..2600 --mcpu gfx1200
