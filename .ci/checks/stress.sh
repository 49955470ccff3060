#!/usr/bin/env bash
# Odd but valid IR gives right code, or a refusal by name.
set -euo pipefail
python3 -B .ci/checks/stress.py 0 "${SEEDS:-200}"
