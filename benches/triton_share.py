"""Prints the share of a whole Triton compile that each way of using wavec saves.

Each way runs in processes of its own, with no cache. The ways take turns, and a kernel counts with
the least CPU time of its compiles, so that neither loading nor a busy machine changes the shares.
"""

import os
import subprocess
import sys
import tempfile
import time

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

TARGETS = [GPUTarget("hip", "gfx942", 64), GPUTarget("hip", "gfx1100", 32)]
WAYS = ["LLVM", "install()", "install(llvm_optimizer=True)", "TRITON_AMD_CODEGEN_PATH"]
TURNS = 8


@triton.jit
def softmax(out, x, n):
    columns = tl.arange(0, 4096)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, mask=columns < n, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, powers / tl.sum(powers, axis=0), mask=columns < n)


@triton.jit
def matmul(out, a, b, n):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    columns = tl.program_id(1) * 128 + tl.arange(0, 128)[None, :]
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, n, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(a + rows * n + inner[None, :])
        total = tl.dot(left, tl.load(b + inner[:, None] * n + columns), total)
    tl.store(out + rows * n + columns, total)


@triton.jit
def attention(out, q, k, v, n):
    tile = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    queries = tl.load(q + tl.program_id(0) * 4096 + tile)
    peak, weight = tl.full((64,), -float("inf"), tl.float32), tl.zeros((64,), tl.float32)
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, n, 64):
        scores = tl.dot(queries, tl.trans(tl.load(k + start * 64 + tile)))
        new_peak = tl.maximum(peak, tl.max(scores, axis=1))
        powers, decay = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
        peak, weight = new_peak, weight * decay + tl.sum(powers, axis=1)
        values = tl.load(v + start * 64 + tile)
        total = tl.dot(powers.to(tl.float16), values, total * decay[:, None])
    tl.store(out + tl.program_id(0) * 4096 + tile, total / weight[:, None])


def compile_time(kernel: triton.JITFunction, target: GPUTarget) -> float:
    signature = {name: "i32" if name == "n" else "*fp16" for name in kernel.arg_names}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(signature))}
    start = time.process_time()
    triton.compile(triton.compiler.ASTSource(kernel, signature, attrs=aligned), target)
    return time.process_time() - start


def measure(way: str) -> list[float]:
    if way.startswith("install"):
        import wavec.triton

        wavec.triton.install(llvm_optimizer="True" in way)
    jobs = [(kernel, target) for kernel in (softmax, matmul, attention) for target in TARGETS]
    compile_time(*jobs[0])
    return [compile_time(*job) for job in jobs]


def output(*args: str, **variables: str) -> str:
    command = [sys.executable, *args]
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


def measure_apart(way: str) -> list[float]:
    library = {way: output("-m", "wavec.triton_library")} if way.endswith("PATH") else {}
    with tempfile.TemporaryDirectory() as cache:
        fresh = {"TRITON_CACHE_DIR": cache, "TRITON_ALWAYS_COMPILE": "1"}
        times = output(__file__, way, TRITON_DEFAULT_FP_FUSION="1", **fresh, **library)
    return [float(seconds) for seconds in times.split()]


def main() -> None:
    turns = [{way: measure_apart(way) for way in WAYS} for _ in range(TURNS)]
    seconds = {way: sum(map(min, *(turn[way] for turn in turns))) for way in WAYS}
    for way, own in seconds.items():
        print(f"{way:30}{own:6.2f} s, saves {1 - own / seconds['LLVM']:.0%}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(*measure(sys.argv[1]))
    else:
        main()
