#!/bin/sh
# Builds the drivers and the C library with profile-guided optimisation, into target/guided/release.
#
#   benches/profile_guided.sh [KERNEL.ll...]
#
# It trains on the given kernels, or else on the tests'. LLVM_PROFDATA names an llvm-profdata that is
# no older than rustc's LLVM; `rustup component add llvm-tools` provides one.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
out=$root/target/guided
[ $# -gt 0 ] || set -- "$root"/examples/*.ll "$root"/tests/run/*.ll
build() {
    RUSTFLAGS="${RUSTFLAGS:-} $1" cargo build --release --manifest-path "$root/Cargo.toml" \
        --target-dir "$out" -p wavec -p wavec-capi $2
}

build "-Cprofile-generate=$out/counts" "--bin wavec-llc"
rm -rf "$out/counts"
for processor in gfx942 gfx1100; do
    # A kernel for another processor is refused, and still trains the reader.
    for kernel; do
        "$out/release/wavec-llc" -mcpu=$processor -filetype=obj "$kernel" -o /dev/null 2>/dev/null || true
    done
done
"${LLVM_PROFDATA:-$(rustc --print target-libdir)/../bin/llvm-profdata}" merge -o "$out/profile" "$out/counts"
build "-Cprofile-use=$out/profile" ""
