#!/usr/bin/env bash
# Compiles and runs the corpus for gfx1100, and compares the generated code with llc's.
set -euo pipefail
tools=../shared/tools corpus=../shared/corpus

python3 -B $tools/run.py --llc 'wavec-llc -verify-machineinstrs' --sim wavec-sim \
    $corpus/{piglit,tinygrad,triton,apps,frontends,reports}
python3 -B $tools/quality.py --llc wavec-llc --max-ratio 1.03 $corpus/tinygrad
