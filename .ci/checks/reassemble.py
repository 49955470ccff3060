"""Compares the objects that two routes make of each corpus case, section by section.

`assembler`: llc-22's assembly, through wavec-mc and through llvm-mc-22.
`printer`: wavec-llc's object, and its assembly through llvm-mc-22. A case that wavec-llc refuses
is left to the checks of the compiler.
"""

from __future__ import annotations

import argparse
import json
import struct
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TRIPLE = "amdgcn-amd-amdhsa"
COMPARED = (".text", ".rodata", ".note")

Objects = tuple[bytes, bytes]


def run(command: list[str], data: bytes) -> bytes:
    return subprocess.run([*command, "-o", "-"], input=data, capture_output=True, check=True).stdout


def sections(elf: bytes) -> dict[str, bytes]:
    """The contents of the compared sections, and the header's flags."""
    table, flags = struct.unpack_from("<QI", elf, 40)
    count, names = struct.unpack_from("<HH", elf, 60)
    headers = [struct.unpack_from("<IIQQQQ", elf, table + 64 * index) for index in range(count)]
    found = {"flags": flags.to_bytes(4, "little")}
    for name_at, _, _, _, offset, size in headers:
        start = headers[names][4] + name_at
        name = elf[start : elf.index(0, start)].decode()
        if name in COMPARED and size:
            found[name] = elf[offset : offset + size]
    return found


def assemble(tool: str, text: bytes, flags: list[str]) -> bytes:
    return run([tool, f"-triple={TRIPLE}", "-filetype=obj", *flags], text)


def assembler(ir: bytes, flags: list[str]) -> Objects | None:
    try:
        text = run(["llc-22", "-O2", f"-mtriple={TRIPLE}", *flags], ir)
        expected = assemble("llvm-mc-22", text, flags)
    except subprocess.CalledProcessError:
        return None
    return assemble("wavec-mc", text, flags), expected


def printer(ir: bytes, flags: list[str]) -> Objects | None:
    try:
        direct = run(["wavec-llc", "-filetype=obj", *flags], ir)
    except subprocess.CalledProcessError:
        return None
    return direct, assemble("llvm-mc-22", run(["wavec-llc", *flags], ir), flags)


ROUTES: dict[str, Callable[[bytes, list[str]], Objects | None]] = {
    "assembler": assembler,
    "printer": printer,
}


def judge(route: str, case: Path, mcpu: str) -> list[str] | None:
    """What differs, or None if the case does not apply."""
    spec = json.loads(case.with_suffix(".json").read_text())
    if mcpu not in spec.get("targets", [mcpu]):
        return None
    flags = [f"-mcpu={mcpu}", f"-mattr={spec.get('mattr', '')}"]
    try:
        objects = ROUTES[route](case.read_bytes(), flags)
    except subprocess.CalledProcessError as error:
        return [f"{error.cmd[0]} failed: {error.stderr.decode()[:300]}"]
    if objects is None:
        return None
    ours, theirs = map(sections, objects)
    return [f"{name} differs" for name in ours | theirs if ours.get(name) != theirs.get(name)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mcpu", required=True)
    parser.add_argument("--every", type=int, default=1, help="take every Nth case only")
    parser.add_argument("--route", choices=ROUTES, action="append", help="default: both")
    parser.add_argument("suites", nargs="+", type=Path)
    args = parser.parse_args()
    cases = [case for suite in args.suites for case in sorted(suite.glob("*.ll"))][:: args.every]
    has_failed = False
    for route in args.route or ROUTES:
        with ThreadPoolExecutor(2) as pool:
            verdicts = list(pool.map(judge, [route] * len(cases), cases, [args.mcpu] * len(cases)))
        for case, faults in zip(cases, verdicts, strict=True):
            if faults:
                print(f"{case}: {', '.join(faults)}")
        judged, agreeing = len(verdicts) - verdicts.count(None), verdicts.count([])
        print(f"{args.mcpu}, {route}: {agreeing} of {judged} cases agree")
        has_failed |= agreeing < judged or not judged
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
