"""Deletes one wait or one piece of hazard padding at a time from llc-22's assembly, and counts
how often `wavec-sim --check` reports that.

Each sample is given its kind from its neighbours alone, before it is judged. The kinds that guard
a register must be reported often enough; the others are only counted.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

WAIT = re.compile(r"s_waitcnt(_vscnt)?\b|s_wait_(load|store|ds|km)cnt")
PADDING = re.compile(r"s_nop|v_nop|s_waitcnt_depctr|s_wait_alu")
HINT = re.compile(r"s_delay_alu|s_clause")
ORDERING = re.compile(r"barrier|_inv|_wb|atomic|ds_\w+_rtn|ds_(add|sub|min|max|and|or|xor)_")
VOLATILE = re.compile(r"\bglc\b|\bsc[01]\b|\bdlc\b|scope:")
JUDGED = ("wait for a register", "hazard padding")


def statement(line: str) -> str:
    """An instruction or a function's label, without comments; otherwise nothing."""
    text = line.split(";")[0].strip()
    return "" if text.startswith(".") or HINT.match(text) else text


def kind_of(lines: list[str], index: int) -> str:
    def neighbour(others: list[str]) -> str:
        return next((s for s in map(statement, others) if s and not WAIT.match(s)), "")

    this = statement(lines[index])
    before, after = neighbour(lines[index - 1 :: -1]), neighbour(lines[index + 1 :])
    if PADDING.match(this):
        is_written_by_hand = "#ASM" in lines[index - 1]
        return "inline assembly" if is_written_by_hand else JUDGED[1]
    if re.match(r"s_waitcnt_vscnt|s_wait_storecnt\b", this):
        return "wait for stores"
    if before.endswith(":") or after.startswith("s_setpc"):
        return "wait at a function's entry or return"
    if ORDERING.search(before + after + lines[index + 1]) or VOLATILE.search(before):
        return "wait that may only order memory"
    return JUDGED[0]


def run(*command: str, text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def is_reported(lines: list[str], target: list[str], scratch: Path) -> bool:
    source = "\n".join(lines)
    run("llvm-mc-22", *target, "-filetype=obj", "-o", str(scratch), text=source).check_returncode()
    said = run("wavec-sim", "--check", "--allow=llvm-22", str(scratch))
    if said.returncode and not re.search(r"error: (missing wait|hazard)", said.stderr):
        raise SystemExit(said.stderr)
    return said.returncode != 0


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--mcpu", default="gfx1100")
    options.add_argument("--mattr", default="")
    options.add_argument("--every", type=int, default=1, help="take every Nth case only")
    options.add_argument("--per-case", type=int, default=8, help="of waits, and of padding")
    options.add_argument("--min-samples", type=int, default=500)
    options.add_argument("--min-share", type=float, default=0.95)
    options.add_argument("--verbose", action="store_true", help="show each miss")
    options.add_argument("suites", nargs="+", type=Path)
    args = options.parse_args()

    flags = [f"-mcpu={args.mcpu}", f"-mattr={args.mattr}"]
    target = ["-triple=amdgcn-amd-amdhsa", *flags]
    cases = [
        case
        for suite in args.suites
        for case in sorted(suite.glob("*.ll"))
        if args.mcpu
        in json.loads(case.with_suffix(".json").read_text()).get("targets", [args.mcpu])
    ]
    chooser, tried, reported = random.Random(0), Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "sample.o")
        for case in cases[:: args.every]:
            compiled = run("llc-22", "-O2", "-mtriple=amdgcn-amd-amdhsa", *flags, str(case), "-o=-")
            if compiled.returncode and "+wavefrontsize64" in args.mattr:
                print(f"{case}: left out, as llc compiles it only for wave32")
                continue
            compiled.check_returncode()
            lines = compiled.stdout.splitlines()
            if is_reported(lines, target, scratch):
                raise SystemExit(f"{case}: reported with nothing deleted")
            for pattern in (WAIT, PADDING):
                found = [i for i, line in enumerate(lines) if pattern.match(statement(line))]
                for index in chooser.sample(found, min(len(found), args.per_case)):
                    kind = kind_of(lines, index)
                    caught = is_reported(lines[:index] + lines[index + 1 :], target, scratch)
                    tried[kind] += 1
                    reported[kind] += caught
                    if args.verbose and not caught and kind in JUDGED:
                        print(f"{case}:{index + 1}", *lines[index - 3 : index + 3], sep="\n")
    for kind, count in tried.most_common():
        print(f"{args.mcpu}: {reported[kind]} of {count} reported: {kind}")
    is_enough = sum(tried[kind] for kind in JUDGED) >= args.min_samples
    return int(not is_enough or any(reported[k] < args.min_share * tried[k] for k in JUDGED))


if __name__ == "__main__":
    sys.exit(main())
