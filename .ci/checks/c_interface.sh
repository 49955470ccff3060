#!/usr/bin/env bash
# Both installed C libraries export what wavec.h declares and no more, and work from C and C++.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
crates/capi/install.sh "$work" "$(dirname "$(command -v wavec-llc)")"

declared=$(grep -o 'wavec_[a-z_]*(' "$work/include/wavec.h" | tr -d '(' | sort -u)
diff <(echo "$declared") <(nm -Dj --defined-only "$work/lib/libwavec.so" | sort)
diff <(echo "$declared") <(nm -gj --defined-only "$work/lib/libwavec.a" | sort)
objdump -p "$work/lib/libwavec.so" | grep 'SONAME *libwavec\.so\.[0-9]'

flags=(-Wall -Wextra -Werror -pedantic "-I$work/include")
shared=("-L$work/lib" -lwavec "-Wl,-rpath,$work/lib")
static=("$work/lib/libwavec.a" -lpthread -ldl -lm)
cc -std=c99 "${flags[@]}" crates/capi/examples/compile.c "${shared[@]}" -o "$work/compile"
"$work/compile" gfx1100 examples/saxpy.ll "$work/saxpy.hsaco" | grep '"name": "saxpy"'
wavec-sim "$work/saxpy.hsaco" examples/saxpy.json

cc -std=c99 "${flags[@]}" -fsanitize=address crates/capi/tests/interface.c "${static[@]}" -o "$work/static"
c++ "${flags[@]}" -x c++ crates/capi/tests/interface.c "${shared[@]}" -o "$work/shared"
"$work/static"
"$work/shared"
