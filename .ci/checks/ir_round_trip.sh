#!/usr/bin/env bash
# Every corpus file must print as text that reads back the same.
set -euo pipefail
corpus=../shared/corpus

cargo run -q -p wavec-ir --example reprint -- $corpus/*/*.ll > /dev/null
