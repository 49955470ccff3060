#!/bin/sh
# On launches invented for the kernels that come without any, the code of llc-22 and of wavec-llc
# must agree with the interpreter. EVERY=1 takes every file.
set -eu

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
index=0 kernels=0
for case in ../shared/corpus/apps/*.ll ../shared/corpus/frontends/*.ll; do
    index=$((index + 1))
    [ $((index % ${EVERY:-6})) -eq 0 ] || continue
    wavec-sim invent "$case" > "$work/launches.json"
    kernels=$((kernels + $(grep -c '"kernel"' "$work/launches.json" || true)))
    for compiler in llc-22 wavec-llc; do
        $compiler -O2 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj "$case" -o "$work/code.o"
        case $compiler in llc-22) allow=--allow=llvm-22 ;; *) allow= ;; esac
        wavec-sim --check $allow "$work/code.o" "$work/launches.json" || { echo "in $compiler's code for $case"; exit 1; }
    done
done
echo "$kernels kernels agree with the interpreter"
[ "$kernels" -ge 20 ]
