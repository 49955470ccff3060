"""Compares the instructions that wavec-llc's code and llc-22's execute in wavec-sim.

Each figure is a geometric mean of wavec's over llc's, on the cases that have launches. Hints such
as `s_delay_alu` count as instructions. It needs `../shared/tools` on PYTHONPATH.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from cases import REFERENCE, Case, compile_case, corpus_parser, find

COUNTS = ("instructions", "estimated cycles")


def counts(compiler: str, case: Case, mcpu: str, launches: Path) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder, "code.o")
        if error := compile_case(compiler, case, mcpu, code).error:
            raise SystemExit(f"{case.name}: {compiler}: {error}")
        allow = ["--allow=llvm-22"] if compiler.startswith("llc-22") else []
        command = ["wavec-sim", "--stats", *allow, str(code), str(launches)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{case.name}: {compiler}: {done.stderr}")
    return [sum(map(int, re.findall(rf"(\d+)  {name}", done.stdout))) for name in COUNTS]


def main() -> int:
    options = corpus_parser(__doc__)
    options.add_argument("--max-ratio", type=float, default=float("inf"), help="on instructions")
    options.add_argument("--reference-suite", help="give llc the same-named file of this suite")
    args = options.parse_args()
    suites: dict[str, list[list[float]]] = defaultdict(list)
    for case in find(args.paths, args.mcpu, args.every):
        launches = case.ir.with_suffix(".json")
        if json.loads(launches.read_text())["launches"]:
            folder = case.ir.parent.with_name(args.reference_suite or case.suite)
            twin = Case(folder / case.ir.name, case.mattr)
            ours = counts(args.llc, case, args.mcpu, launches)
            theirs = counts(REFERENCE, twin, args.mcpu, twin.ir.with_suffix(".json"))
            suites[case.suite].append([a / b for a, b in zip(ours, theirs, strict=True)])

    worst = 0.0
    for suite, rows in suites.items():
        instructions, cycles = (geometric_mean(column) for column in zip(*rows, strict=True))
        print(f"{suite}: {len(rows)} cases, instructions {instructions:.3f}, cycles {cycles:.3f}")
        worst = max(worst, instructions)
    return int(worst > args.max_ratio)


if __name__ == "__main__":
    sys.exit(main())
