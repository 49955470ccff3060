#!/usr/bin/env bash
# Compiles and runs the corpus, and compares the generated code with llc's.
set -euo pipefail
tools=../shared/tools corpus=../shared/corpus

python3 $tools/run.py --llc 'wavec-llc -verify-machineinstrs' --sim wavec-sim $corpus/tinygrad
python3 $tools/quality.py --llc wavec-llc --max-ratio 1.5 $corpus/tinygrad
