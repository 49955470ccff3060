#!/usr/bin/env bash
# Bitcode means what text means; clang's bitcode runs, with a device library too; and LLVM's tools
# read the line table.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
opencl=(-x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -nogpulib -c -emit-llvm)

llvm-as-22 < crates/ir/tests/every_record.ll | llvm-dis-22 | diff - <(llvm-dis-22 < crates/ir/tests/every_record.bc)
python3 -B .ci/checks/bitcode.py --every "${EVERY:-2}" ../shared/corpus/*/

# The processor is named only in the bitcode.
for clang in clang-15 clang-19; do
  for flags in '-mcpu=gfx1100 -O0' '-mcpu=gfx90a -O2' '-mcpu=gfx1100 -mwavefrontsize64 -O2 -g'; do
    $clang "${opencl[@]}" $flags tests/clang/histogram.cl -o "$work/k.bc"
    wavec-llc -verify-machineinstrs -filetype=hsaco "$work/k.bc"
    wavec-sim "$work/k.hsaco" tests/clang/histogram.json
  done
done

# Line 27 holds the only atomic.
address=$(llvm-objdump-22 -d "$work/k.hsaco" | sed -n 's|.*global_atomic.*// *\([0-9A-F]*\):.*|\1|p')
llvm-symbolizer-22 --obj="$work/k.hsaco" "0x$address" | grep 'histogram.cl:27:'
llvm-dwarfdump-22 --verify --quiet "$work/k.hsaco"
wavec-llc -filetype=obj "$work/k.bc"
wavec-llc "$work/k.bc"
llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 -filetype=obj "$work/k.s" -o "$work/mc.o"
rows() { llvm-dwarfdump-22 --debug-line "$1" | awk '/^0x0/ && !/end_sequence/ { print $1, $2, $3 }'; }
diff <(rows "$work/k.o") <(rows "$work/mc.o")

clang-19 "${opencl[@]}" -mcpu=gfx1100 -O2 tests/clang/waves.cl -o "$work/waves.bc"
wavec-llc -verify-machineinstrs -filetype=hsaco "$work/waves.bc" \
    -link-builtin-bitcode=/usr/lib/clc/amdgcn-amd-amdhsa.bc
wavec-sim "$work/waves.hsaco" tests/clang/waves.json
