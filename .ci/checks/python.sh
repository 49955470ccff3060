#!/usr/bin/env bash
# Builds and installs the wheel, and tests it with tinygrad and Triton.
set -euo pipefail
venv=${VENV:-target/python/venv}

python3 -m venv "$venv"
"$venv/bin/pip" install -q 'pip>=25.1'
"$venv/bin/pip" install -q --group test
# An unoptimised build takes a third of the time, and checks its arithmetic.
MATURIN_PEP517_ARGS='--profile dev' "$venv/bin/pip" install -q --force-reinstall .

"$venv/bin/ruff" check --no-cache python benches
"$venv/bin/ruff" format --no-cache --check python benches
"$venv/bin/mypy" --strict --cache-dir=target/python/mypy python
"$venv/bin/pytest" -q -p no:cacheprovider --import-mode=importlib python/tests
