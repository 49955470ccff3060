#!/usr/bin/env bash
# Installs wavec.h, the two libraries and wavec.pc: install.sh PREFIX [FOLDER OF BUILT LIBRARIES]
# It is for ELF systems with binutils. Run `cargo build --release` first.
set -euo pipefail
here=$(dirname "$0")
built=${2:-${CARGO_TARGET_DIR:-$here/../../target}/release}
mkdir -p "${1:?usage: install.sh PREFIX}"/{include,lib/pkgconfig}
prefix=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

install -m 644 "$here/include/wavec.h" "$prefix/include"
soname=$(objdump -p "$built/libwavec.so" | awk '$1 == "SONAME" { print $2 }')
install "$built/libwavec.so" "$prefix/lib/$soname"
ln -sf "$soname" "$prefix/lib/libwavec.so"

# Cargo's archive shows all of Rust's runtime, which would clash with another Rust library's. As one
# object, it can hide everything but the interface.
interface=$(grep -o 'wavec_[a-z_]*(' "$here/include/wavec.h" | sed 's/\(.*\)(/--undefined=\1/')
# shellcheck disable=SC2086
ld -r --gc-sections --force-group-allocation $interface "$built/libwavec.a" -o "$work/wavec.o"
objcopy --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd \
    --wildcard --keep-global-symbol='wavec_*' "$work/wavec.o"
ar rcs "$work/libwavec.a" "$work/wavec.o"
install -m 644 "$work/libwavec.a" "$prefix/lib"

cat > "$prefix/lib/pkgconfig/wavec.pc" <<END
Name: wavec
Description: Compiles LLVM IR to AMD GPU code objects
Version: $(sed -n 's/^version = "\(.*\)"/\1/p' "$here/../../Cargo.toml")
Cflags: -I$prefix/include
Libs: -L$prefix/lib -lwavec
Libs.private: -lpthread -ldl -lm
END
