#!/usr/bin/env bash
# Compiles and runs a sample of the cases from outside the corpus.
set -euo pipefail
field=../shared/field

run() { python3 -B ../shared/tools/run.py --llc 'wavec-llc -verify-machineinstrs' --sim wavec-sim "$@"; }

run --mcpu gfx1100 $field/{wrong,refused}
run --mcpu gfx942 $field/{wrong,refused}
run --mcpu gfx942 --every 4 $field/{programs,kernels}
run --mcpu gfx1100 $field/{shaders,llvm-graphics}
run --mcpu gfx1201 --every 4 $field/llvm-compute
run --mcpu gfx942 --every 2 $field/{programs-raw,kernels-raw}
