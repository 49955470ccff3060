"""Compares wavec-llc with llc-22 on every ordering, scope and address space: CPU [FEATURES].

Each compiler is stopped just after it has applied its memory model, when no wait has yet been
dropped as needless. An access is then a list of steps: the counters that must drain, the cache
instructions, and the access itself with its cache bits. The descriptor fields that do not depend on
allocation, and the ELF header's, are compared too, on kernels that each need a different input.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator

SCOPES = ["singlethread", "wavefront", "workgroup", "agent", ""]
SCOPES += [f"{scope}-one-as".lstrip("-") for scope in SCOPES]
POINTERS = {
    "global": "ptr addrspace(1) %global",
    "lds": "ptr addrspace(3) %lds",
    "flat": "ptr %flat",
    "private": "ptr addrspace(5) %private",
}
COUNTERS = ["load", "store", "lds", "scalar"]
SPLIT_COUNTERS = {"LOAD": "load", "STORE": "store", "VS": "store", "DS": "lds", "KM": "scalar"}
ALLOCATED = re.compile("next_free|accum_offset|reserve_(vcc|flat)|inst_pref")
KEEP = 'call void asm sideeffect "", "v"'
POINTER = "ptr addrspace(4)"
# For each kernel: its parameters, its body and its attributes.
KERNELS = {
    "empty": ("", "", ""),
    "plain": ("ptr addrspace(1) %p, i8 %b", "store i8 %b, ptr addrspace(1) %p", ""),
    "preloaded": ("ptr addrspace(1) inreg %p, i8 inreg %b", "store i8 %b, ptr addrspace(1) %p", ""),
    "shared": ("", "store volatile i32 1, ptr addrspace(3) @lds", ""),
    # With no argument that lacks `inreg`, llc would preload the hidden one. wavec never does.
    "hidden": (
        "i32 %a",
        f"%p = call {POINTER} @llvm.amdgcn.implicitarg.ptr()\n%v = load i32, {POINTER} %p\n{KEEP}(i32 %v)",
        "",
    ),
    "flushing": ("", "", '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'),
    "flushing_all": ("", "", '"denormal-fp-math"="preserve-sign,preserve-sign"'),
    "loose": ("", "", '"amdgpu-ieee"="false" "amdgpu-dx10-clamp"="false"'),
} | {
    name.replace(".", "_"): ("", f"%v = call {ty} @llvm.amdgcn.{name}()\n{KEEP}({ty} %v)", "")
    for name, ty in [
        *((f"work{kind}.id.{axis}", "i32") for kind in ("item", "group") for axis in "xyz"),
        ("dispatch.ptr", POINTER),
        ("dispatch.id", "i64"),
        ("queue.ptr", POINTER),
    ]
}


def accesses(pointers: dict[str, str]) -> Iterator[tuple[str, str]]:
    """A name and an instruction for each case."""
    for scope in SCOPES:
        sync = f'syncscope("{scope}")' if scope else ""
        for order in ("monotonic", "acquire", "release", "acq_rel", "seq_cst"):
            if order != "monotonic":
                yield f"fence.{order}.{scope}", f"fence {sync} {order}"
            for space, pointer in pointers.items():
                name, tail = f"{space}.{order}.{scope}", f"{sync} {order}, align 4"
                keep = f"\n{KEEP}(i32 %v)"
                if space == "private":
                    continue  # no other work-item can see it
                for failure in ("monotonic", "acquire", "seq_cst"):
                    exchange = f"%r = cmpxchg {pointer}, i32 1, i32 2 {sync} {order} {failure}"
                    old = "%v = extractvalue { i32, i1 } %r, 0"
                    yield f"exchange.{failure}.{name}", f"{exchange}\n{old}{keep}"
                yield f"update.{name}", f"%v = atomicrmw xchg {pointer}, i32 1 {tail}"
                yield f"fetch.{name}", f"%v = atomicrmw xchg {pointer}, i32 1 {tail}{keep}"
                if order not in ("release", "acq_rel"):
                    yield f"load.{name}", f"%v = load atomic i32, {pointer} {tail}{keep}"
                if order not in ("acquire", "acq_rel"):
                    yield f"store.{name}", f"store atomic i32 1, {pointer} {tail}"
    for space, pointer in pointers.items():
        for name, word, mark in (
            ("volatile", "volatile", ""),
            ("nontemporal", "", ", !nontemporal !0"),
        ):
            copy = f"%v = load {word} i32, {pointer}{mark}\n%w = add i32 %v, 1\n"
            yield f"{name}.{space}", f"{copy}store {word} i32 %w, {pointer}{mark}"


def pointers_of(cpu: str) -> dict[str, str]:
    """gfx6 has no flat addresses."""
    is_gfx6 = cpu[:4] == "gfx6" or cpu in ("tahiti", "pitcairn", "verde", "hainan", "oland")
    return {name: it for name, it in POINTERS.items() if name != "flat" or not is_gfx6}


def module(cpu: str) -> bytes:
    # Arguments of a function that is not a kernel arrive in VGPRs, so nothing else touches memory.
    parameters = ", ".join(POINTERS.values())
    functions = [
        f'define void @"{name}"({parameters}) {{\n{body}\nret void\n}}'
        for name, body in accesses(pointers_of(cpu))
    ]
    return "\n".join([*functions, "!0 = !{i32 1}"]).encode()


def merged(steps: list[set[str] | str]) -> list[str]:
    """The steps with neighbouring waits as one."""
    result: list[set[str] | str] = []
    for step in steps:
        if isinstance(step, set) and result and isinstance(result[-1], set):
            result[-1] |= step
        elif step:
            result.append(step)
    return [f"wait({','.join(sorted(step))})" if isinstance(step, set) else step for step in result]


def reference_step(line: str, cpu: str) -> set[str] | str:
    line = re.sub(r"implicit.*|::.*", "", line).strip(" ,")
    if match := re.search(r"S_WAITCNT_soft (-?\d+)", line):
        imm = int(match[1]) & 0xFFFF
        load, lds = (
            (imm >> 10, imm >> 4 & 63) if cpu.startswith("gfx11") else (imm & 15, imm >> 8 & 15)
        )
        return {name for name, count in (("load", load), ("lds", lds)) if count == 0}
    if match := re.search(r"S_WAIT(?:CNT)?_(LOAD|STORE|VS|DS|KM)CNT", line):
        return {SPLIT_COUNTERS[match[1]]}
    if match := re.search(r"((?:BUFFER|GLOBAL)_\w*(?:INV|WB)\w*) ?(\d*)", line):
        # gfx90a has no scope bits, and LLVM's are not encoded there.
        return f"{match[1].lower()}:{0 if cpu == 'gfx90a' else match[2] or 0}"
    if match := re.search(r"(GLOBAL|FLAT|SCRATCH|BUFFER|DS)_(\w+)", line):
        policy = line.split(",")[-2 if match[1] == "BUFFER" else -1]
        bits = 0 if match[1] == "DS" else int(policy)
        return f"access:{bits & ~1 if 'ATOMIC' in match[2] else bits}"
    return ""


def own_step(line: str) -> set[str] | str:
    if match := re.search(r"p_wait imm=(\d+)", line):
        return {name for bit, name in enumerate(COUNTERS) if int(match[1]) >> bit & 1}
    bits = match[1] if (match := re.search(r"cache=(\d+)", line)) else 0
    if match := re.search(r"(buffer|global)_\w*(inv|wb)\w*", line):
        return f"{match[0]}:{bits}"
    return f"access:{bits}" if re.search(r" (global|flat|scratch|buffer|ds)_", line) else ""


def run(command: list[str], ir: bytes) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([*command, "-o", "-"], input=ir, capture_output=True, check=True)


def compare_orderings(cpu: str, flags: list[str]) -> list[str]:
    ir = module(cpu)
    dump = run(["llc-22", "-O1", "-stop-after=si-memory-legalizer", *flags], ir).stdout.decode()
    expected = {
        part.split()[0].strip("'"): merged(
            [reference_step(line, cpu) for line in part.split("\nbody:")[1].splitlines()]
        )
        for part in dump.split("\nname: ")[1:]
    }
    dump = run(["wavec-llc", "-print-after-all", *flags], ir).stderr.decode()
    found = {
        name: merged([own_step(line) for line in body.splitlines()])
        for name, body in re.findall(
            r"^; (\S+) after order-memory\n(.*?)(?=^; )", dump, re.MULTILINE | re.DOTALL
        )
    }
    names = [name for name, _ in accesses(pointers_of(cpu))]
    return [
        f"{name}: {found.get(name)}, and llc has {expected[name]}"
        for name in names
        if found.get(name) != expected[name]
    ]


def compare_headers(flags: list[str]) -> list[str]:
    kernels = [
        f"define amdgpu_kernel void @{name}({parameters}) {attributes} {{\n{body}\nret void\n}}"
        for name, (parameters, body, attributes) in KERNELS.items()
    ]
    ir = "\n".join(["@lds = addrspace(3) global [25 x i32] poison", *kernels]).encode()
    # wavec infers what a kernel needs; llc must be told.
    ir = run(["opt-22", "-S", "-passes=amdgpu-attributor", *flags], ir).stdout

    def fields(compiler: str) -> dict[str, str]:
        text = run([compiler, *flags], ir).stdout.decode()
        header = run([compiler, "-filetype=obj", *flags], ir).stdout
        fixed = {
            f"{part.split()[0]}: {name}": value
            for part in text.split(".amdhsa_kernel ")[1:]
            for name, value in re.findall(r"\.amdhsa_(\w+) (.*)", part)
            if not ALLOCATED.search(name)
        }
        assert len(fixed) > 20 * len(KERNELS)
        target = "".join(re.findall(r"\.amdgcn_target (.*)", text))
        return fixed | {"ELF header": (header[:24] + header[48:52]).hex(), "target id": target}

    found, expected = fields("wavec-llc"), fields("llc-22")
    return [
        f"{name}: {found.get(name)}, and llc has {expected.get(name)}"
        for name in found | expected
        if found.get(name) != expected.get(name)
    ]


def main() -> int:
    cpu, *features = sys.argv[1:]
    flags = [
        "-mtriple=amdgcn-amd-amdhsa",
        f"-mcpu={cpu}",
        *(f"-mattr={feature}" for feature in features),
    ]
    faults = compare_orderings(cpu, flags) + compare_headers(flags)
    count = len(list(accesses(pointers_of(cpu))))
    summary = f"{' '.join(sys.argv[1:])}: {len(faults)} differences in {count} cases"
    print(*faults[:20], summary, sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
