"""Compiles llvm-stress-22's programs: each must give right code, or be refused by name.

Each is compiled as it is. It is then made a kernel whose loops end and whose stores can be seen.
Where the interpreter finds that kernel's behaviour defined, the code must agree with it.
"""

from __future__ import annotations

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROCESSORS = ["gfx1100", "gfx942", "gfx1200", "gfx900"]


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def as_kernel(text: str) -> str:
    numbers = itertools.count()

    def slot(found: re.Match[str]) -> str:
        return f"{found[1]} = getelementptr i8, ptr %slots, i32 {128 * next(numbers)}"

    # A conditional branch's first target is always the way back round a loop.
    def branch(found: re.Match[str]) -> str:
        n = next(numbers)
        return f"""%fuel{n} = load i32, ptr %fuel
          %less{n} = sub i32 %fuel{n}, 1
          store i32 %less{n}, ptr %fuel
          %left{n} = icmp sgt i32 %less{n}, 0
          %again{n} = select i1 %left{n}, i1 {found[1]}, i1 false
          br i1 %again{n},"""

    header = r'define amdgpu_kernel void @k(\1, ptr %slots) "amdgpu-flat-work-group-size"="1,1" {'
    text = re.sub(r"define void @\w+\((.*)\) \{", header, text)
    text = re.sub(r"(%\w+) = alloca .*", slot, text)
    text = re.sub(r"br i1 (\S+),", branch, text)
    return text.replace("BB:", "BB:\n  %fuel = alloca i32\n  store i32 9, ptr %fuel")


def judge(seed: int) -> str:
    text = run("llvm-stress-22", f"-seed={seed}", f"-size={[30, 100, 300][seed % 3]}").stdout
    mcpu = f"-mcpu={PROCESSORS[seed % len(PROCESSORS)]}"
    with tempfile.TemporaryDirectory() as folder:
        ir, code, launches = (Path(folder, name) for name in ("k.ll", "k.o", "k.json"))
        for version in (text, as_kernel(text)):
            ir.write_text(version)
            done = run("wavec-llc", mcpu, "-verify-machineinstrs", "-filetype=obj", ir, "-o", code)
            if done.returncode == 1 and "is not supported" in done.stderr:
                return "refused by name"
            if done.returncode != 0:
                break
        else:
            launches.write_text(run("wavec-sim", "invent", f"-{mcpu}", ir).stdout)
            if '"kernel"' not in launches.read_text():
                return "compiled, with undefined behaviour"
            done = run("wavec-sim", code, launches)
            if done.returncode == 0:
                return "right"
    print(f"seed {seed}, {mcpu}: {done.stderr[:300]}", flush=True)
    return "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("end", type=int)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        counts = Counter(pool.map(judge, range(args.first, args.end)))
    print(", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())))
    return int(counts["failed"] > 0 or counts["right"] == 0)


if __name__ == "__main__":
    sys.exit(main())
