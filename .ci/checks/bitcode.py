"""For each corpus case that llvm-as-22 accepts, bitcode and text must give the same object."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def run(command: list[str], data: bytes) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([*command, "-o", "-"], input=data, capture_output=True, check=False)


def judge(case: Path) -> str:
    spec = json.loads(case.with_suffix(".json").read_text())
    text = case.read_bytes()
    bitcode = run(["llvm-as-22"], text)
    if bitcode.returncode != 0:
        return "not accepted by llvm-as"
    mcpu = spec.get("targets", ["gfx1100"])[0]
    command = ["wavec-llc", "-filetype=obj", f"-mcpu={mcpu}", f"-mattr={spec.get('mattr', '')}"]
    from_text, from_bitcode = run(command, text), run(command, bitcode.stdout)
    errors = (from_text.stderr + from_bitcode.stderr).decode(errors="replace")
    if from_text.returncode == 0 and from_text.stdout == from_bitcode.stdout:
        return "same"
    print(f"{case}: {errors[:400] or 'the objects differ'}")
    return "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth case")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("suites", nargs="+", type=Path)
    args = parser.parse_args()
    cases = [case for suite in args.suites for case in sorted(suite.glob("*.ll"))]
    with ThreadPoolExecutor(args.jobs) as pool:
        counts = Counter(pool.map(judge, cases[:: args.every]))
    print(", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())))
    return int(counts["failed"] > 0 or counts["same"] == 0)


if __name__ == "__main__":
    sys.exit(main())
