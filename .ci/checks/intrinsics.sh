#!/bin/sh
# Processor-specific intrinsics, and calls between the two compilers, must agree with llc-22.
set -eu

python3 -B .ci/checks/intrinsics.py
