#!/bin/sh
# Cache bits, waits, invalidations and the fixed descriptor fields must be llc-22's.
set -eu
. .ci/checks/names.inc

for cpu in $(processors); do
    python3 -B .ci/checks/memory_model.py "$cpu"
    case $cpu in gfx1030 | gfx1100 | gfx1200)
        python3 -B .ci/checks/memory_model.py "$cpu" +cumode,+wavefrontsize64 ;;
    gfx90a | gfx942) python3 -B .ci/checks/memory_model.py "$cpu" +tgsplit,+sramecc,-xnack ;;
    esac
done
