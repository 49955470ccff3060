"""Compares wavec-llc with llc-22 on the calls in intrinsics.txt: [PROCESSOR...].

Each compiler compiles a function that makes the call. A kernel from llc calls both with the same
arguments and stores where their results differ, so the calling convention is compared too. Where
the simulator lacks the instruction, its mnemonic and modifiers are compared instead.
"""

from __future__ import annotations

import base64
import itertools
import json
import random
import re
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

LANES = 64
SLOT_BYTES = 128  # what each lane has for each argument
BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
ALIASES = {"scale": "float", "scales": "i32"}
# Arguments that the functions make themselves, from the input buffer and the lane's number.
MADE = {
    "lane": "i32 %lane",
    "offset": "i32 %offset",
    "lds": "ptr addrspace(3) %lds",
    "global": "ptr addrspace(1) %global",
    "buffer": "ptr addrspace(8) %buffer",
    "indexed": "ptr addrspace(8) %indexed",
    "words": "<4 x i32> %words",
}
RESOURCE = "call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %first"
MAKING = f"""
%first = call ptr addrspace(1) @llvm.amdgcn.readfirstlane.p1(ptr addrspace(1) %in)
%offset = mul i32 %lane, 16
%lds = inttoptr i32 %offset to ptr addrspace(3)
%global = getelementptr i8, ptr addrspace(1) %in, i32 %offset
%buffer = {RESOURCE}, i16 0, i64 640, i32 822243328)
%indexed = {RESOURCE}, i16 24, i64 40, i32 285372416)
%number = ptrtoint ptr addrspace(8) %buffer to i128
%words = bitcast i128 %number to <4 x i32>
"""


def cases() -> dict[str, list[str]]:
    found, targets = defaultdict(list), []
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line.startswith("["):
            targets = line.strip("[]").split()
        elif line and not line.startswith("#"):
            parts = re.split(r"[{}]", line)
            choices = [part.split(",") if i % 2 else [part] for i, part in enumerate(parts)]
            for target, chosen in itertools.product(targets, itertools.product(*choices)):
                found[target].append("".join(chosen))
    return found


def shape(ty: str) -> tuple[int, str, int]:
    """A type's number of elements, their type, and their bits."""
    count, _, element = ty.strip("<>").rpartition(" x ")
    return int(count or 1), element, BITS.get(element) or int(element[1:])


def sample(ty: str, chooser: random.Random) -> bytes:
    """Random elements that are neither infinite nor NaN in any format."""
    if ty in ALIASES:
        return bytes([chooser.randrange(124, 131) for _ in range(4)]) if ty == "scales" else (
            struct.pack("<f", 2.0 ** chooser.randrange(-2, 3))
        )
    count, element, bits = shape(ty)
    if element not in BITS:
        return bytes(byte & 0xBF for byte in chooser.randbytes(count * bits // 8))
    code = {"half": "<e", "double": "<d"}.get(element, "<f")
    return b"".join(struct.pack(code, chooser.uniform(-4, 4))[-bits // 8 :] for _ in range(count))


class Case:
    def __init__(self, number: int, line: str) -> None:
        match = re.fullmatch(r"(.*) (\S+)\((.*)\)", line)
        assert match, line
        self.number, self.line, self.result, self.name = number, line, match[1], match[2]
        self.arguments = match[3].split(", ")
        self.varying = {
            index: ty
            for index, ty in enumerate(self.arguments)
            if ty not in MADE and (ty.endswith(">") or " " not in ty)
        }
        self.values = {i: f"{ALIASES.get(ty, ty)} %a{i}" for i, ty in self.varying.items()}
        self.parameters = ", ".join(["ptr addrspace(1) %in, i32 %lane", *self.values.values()])

    def header(self, compiler: str) -> str:
        return f"{self.result} @{compiler}{self.number}({self.parameters})"

    def function(self, compiler: str) -> str:
        given = [self.values.get(i) or MADE.get(it, it) for i, it in enumerate(self.arguments)]
        call = f"%r = call {self.result} @llvm.amdgcn.{self.name}({', '.join(given)})"
        header = f"define hidden {self.header(compiler)} convergent noinline"
        return f"{header} {{{MAKING}{call}\nret {self.result} %r\n}}\n"

    def kernel(self) -> str:
        count, _, bits = shape(self.result)
        units = f"<{count * bits // 16} x i16>"
        lines = [
            f"declare hidden {self.header('ours')} convergent",
            f"define amdgpu_kernel void @k{self.number}(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {{",
            # llc cannot see the registers that the other compiler's function uses.
            'call void asm sideeffect "", "~{v127},~{s99},~{vcc}"()',
            "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
            f"%own = getelementptr [{SLOT_BYTES} x i8], ptr addrspace(1) %in, i32 %lane",
            "%row = load <4 x i32>, ptr addrspace(1) %own",
            "%lds = getelementptr <4 x i32>, ptr addrspace(3) null, i32 %lane",
            "%zero = getelementptr i8, ptr addrspace(3) %lds, i32 0",
            "store volatile <4 x i32> %row, ptr addrspace(3) %zero",
        ]
        for index, ty in self.varying.items():
            step = (index + 1) * LANES * SLOT_BYTES
            lines.append(f"%p{index} = getelementptr i8, ptr addrspace(1) %own, i32 {step}")
            lines.append(f"%a{index} = load {ALIASES.get(ty, ty)}, ptr addrspace(1) %p{index}")
        for compiler in "theirs", "ours":
            lines.append(f"%{compiler} = call {self.header(compiler)}")
            lines.append(f"%{compiler}.bits = bitcast {self.result} %{compiler} to {units}")
        return "\n".join([
            *lines,
            f"%differ = xor {units} %theirs.bits, %ours.bits",
            f"%to = getelementptr [{SLOT_BYTES} x i8], ptr addrspace(1) %out, i32 %lane",
            f"store {units} %differ, ptr addrspace(1) %to",
            "ret void\n}\n",
        ])

    def launch(self) -> str:
        chooser, size = random.Random(self.line), LANES * SLOT_BYTES
        types = ["<32 x i32>", *(self.varying.get(i, "i8") for i in range(len(self.arguments)))]
        data = b"".join(
            sample(ty, chooser).ljust(SLOT_BYTES, b"\0") for ty in types for _ in range(LANES)
        )
        zeros = {"type": "u16", "data": base64.b64encode(bytes(size)).decode()}
        buffers = [
            {"buffer": len(data), "init": base64.b64encode(data).decode()},
            {"buffer": size, "expect": zeros},
        ]
        sizes = {"groups": [1, 1, 1], "group_size": [LANES, 1, 1], "dynamic_lds": 16 * LANES}
        return json.dumps({"launches": [{"kernel": f"k{self.number}", "args": buffers, **sizes}]})


def run(*command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command[0]}: {done.stderr[:800]}")
    return done.stdout


def spelling(listing: str, function: str, mnemonic: str) -> list[str]:
    """The modifiers of each such instruction in a function."""
    body = listing.partition(f"<{function}>:")[2].partition("\n\n")[0]
    found = re.findall(rf"\t{mnemonic}\w* ([^/]*)//", body)
    return [" ".join(re.findall(r"\b[a-z_]{4,}(?::\S+)?", operands)) for operands in found]


def faults(target: str, lines: list[str], folder: Path) -> Iterator[str]:
    cpu, _, features = target.partition(":")
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", f"-mattr={features}", "-filetype=obj"]
    every = [Case(number, line) for number, line in enumerate(lines)]
    theirs, ours, linked, launch = (folder / name for name in ("a.o", "b.o", "c.hsaco", "d.json"))
    source = "".join(case.function("theirs") + case.kernel() for case in every)
    source += f'attributes #0 = {{ "amdgpu-flat-work-group-size"="{LANES},{LANES}" }}'
    run("llc-22", "-O1", *flags, "-o", theirs, text=source)
    source = "".join(case.function("ours") for case in every)
    run("wavec-llc", "-verify-machineinstrs", *flags, "-o", ours, text=source)
    run("ld.lld-22", "-shared", theirs, ours, "-o", linked)
    listing = ""
    for case in every:
        launch.write_text(case.launch())
        # wavec's half of the object has passed every rule, under -verify-machineinstrs.
        command = ["wavec-sim", "--allow=llvm-22", str(linked), str(launch)]
        said = subprocess.run(command, capture_output=True, text=True, check=False)
        if lacked := re.search(r"the simulator lacks `(\w+)`", said.stderr):
            listing = listing or run("llvm-objdump-22", "-d", f"--mattr={features}", linked)
            found, expected = (
                spelling(listing, f"{compiler}{case.number}", lacked[1])
                for compiler in ("ours", "theirs")
            )
            if found != expected or not found:
                yield f"{case.line}: {found}, and llc has {expected}"
            print(f"{target}: not run: {case.name}")
        elif said.returncode:
            yield f"{case.line}: {said.stderr.strip()}"


def main() -> int:
    failed = False
    for target, lines in cases().items():
        if sys.argv[1:] and target not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            found = list(faults(target, lines, Path(folder)))
        print(*found, f"{target}: {len(found)} differences in {len(lines)} calls", sep="\n")
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
