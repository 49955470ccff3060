# mypy: allow-untyped-defs, allow-untyped-decorators
"""Triton compiles through the plug-in, and the results run in the simulator."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice

import wavec
import wavec.triton

WAVE_SIZES = {"gfx1100": 32, "gfx1200": 32, "gfx942": 64, "gfx950": 64}
LIBRARIES = Path(triton.__file__).parent / "backends" / "amd" / "lib"


@triton.jit
def softmax(out, x, columns):
    at = tl.program_id(0) * columns + tl.arange(0, 128)
    inside = tl.arange(0, 128) < columns
    row = tl.load(x + at, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, powers / tl.sum(powers, axis=0), mask=inside)


@triton.jit
def matmul(out, a, b):
    at = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tl.store(out + at, tl.dot(tl.load(a + at), tl.load(b + at)))


@triton.jit
def library_calls(out, x):
    at = tl.arange(0, 64)
    value = tl.load(x + at)
    tl.store(out + at, libdevice.tanh(value) + libdevice.pow(tl.abs(value), value))


@triton.jit(debug=True)
def chatty(x):
    value = tl.load(x + tl.arange(0, 64))
    tl.device_assert(value > 0, "not positive")
    tl.device_print("value", value)


@pytest.fixture(autouse=True)
def plug_in(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
    wavec.triton.install()
    yield
    wavec.triton.uninstall()


def build(function: Any, arch: str, **signature: str) -> Any:
    source = triton.compiler.ASTSource(function, signature)
    return triton.compile(source, GPUTarget("hip", arch, WAVE_SIZES.get(arch, 32)))


def launch(kernel: Any, groups: int, *args: object) -> None:
    facts = kernel.metadata
    assert facts.backend_compiler == "wavec"
    # Triton adds two pointers of its own, to scratch space that these kernels do not use.
    wavec.run(
        kernel.asm["hsaco"],
        facts.name,
        [*args, None, None],
        groups=groups,
        group_size=facts.num_warps * facts.warp_size,
        dynamic_lds=facts.shared,
    )


@pytest.mark.parametrize("arch", WAVE_SIZES)
def test_softmax(arch: str) -> None:
    x = np.random.default_rng(0).normal(size=(3, 100)).astype(np.float32)
    out, kernel = np.zeros_like(x), build(softmax, arch, out="*fp32", x="*fp32", columns="i32")
    launch(kernel, 3, out, x, np.int32(100))
    np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), rtol=1e-5)
    assert "test_triton.py" in kernel.asm["amdgcn"] and b".debug_line" in kernel.asm["hsaco"]


@pytest.mark.parametrize("arch", WAVE_SIZES)
def test_matmul(arch: str) -> None:
    a, b = np.random.default_rng(0).integers(-4, 4, (2, 32, 32)).astype(np.float16)
    out = np.zeros((32, 32), np.float32)
    launch(build(matmul, arch, out="*fp32", a="*fp16", b="*fp16"), 1, out, a, b)
    np.testing.assert_array_equal(out, a.astype(np.float32) @ b)


@pytest.mark.parametrize("arch", WAVE_SIZES)
@pytest.mark.parametrize("llvm_optimizer", [False, True])
def test_llvms_optimiser_runs_only_if_asked(arch: str, llvm_optimizer: bool) -> None:
    wavec.triton.install(llvm_optimizer=llvm_optimizer)
    x, out = np.linspace(-2, 2, 64, dtype=np.float32), np.zeros(64, np.float32)
    kernel = build(library_calls, arch, out="*fp32", x="*fp32")
    assert ("@__ocml_tanh_f32(" in kernel.asm["llir"]) != llvm_optimizer
    launch(kernel, 1, out, x)
    np.testing.assert_allclose(out, np.tanh(x) + np.abs(x) ** x, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("arch", WAVE_SIZES)
def test_printing_gets_its_buffer_without_llvms_optimiser(arch: str) -> None:
    assert "hidden_hostcall_buffer" in build(chatty, arch, x="*i32").asm["amdgcn"]


def test_only_the_fallback_calls_llvm() -> None:
    arch, signature = "gfx1250", {"out": "*fp32", "x": "*fp32", "columns": "i32"}
    with pytest.raises(wavec.CompileError, match=arch):
        build(softmax, arch, **signature)
    wavec.triton.install(fallback=True)
    with pytest.warns(wavec.FallbackWarning, match=arch):
        kernel = build(softmax, arch, **signature)
    assert kernel.metadata.backend_compiler == "llvm" and kernel.asm["hsaco"].startswith(b"\x7fELF")
    wavec.triton.uninstall()
    assert kernel.asm["amdgcn"] == build(softmax, arch, **signature).asm["amdgcn"]


def test_the_comparison_shows_what_each_compiler_made(capsys: pytest.CaptureFixture[str]) -> None:
    signature = {"out": "*fp32", "a": "*fp16", "b": "*fp16"}
    wavec.triton.uninstall()
    theirs = build(matmul, "gfx942", **signature)
    wavec.triton.install(compare=True)
    ours = build(matmul, "gfx942", **signature)
    name, titles, *rows = (line.split() for line in capsys.readouterr().err.splitlines())
    assert name == ["matmul"] and [row[0] for row in rows] == ["wavec", "LLVM"]
    assert ours.metadata.backend_compiler == "wavec"
    for kernel, row in zip((ours, theirs), rows, strict=True):
        facts, listing = dict(zip(titles, row[1:], strict=True)), kernel.asm["hsaco"]
        assert f"{facts['bytes']} bytes of code" in wavec.disassemble(listing)
        assert f"{facts['VGPRs']} VGPRs and {facts['SGPRs']} SGPRs" in wavec.disassemble(listing)


def test_the_cache_keeps_the_two_compilers_apart() -> None:
    signature = {"out": "*fp32", "x": "*fp32", "columns": "i32"}
    ours = build(softmax, "gfx942", **signature)
    wavec.triton.uninstall()
    assert build(softmax, "gfx942", **signature).asm["hsaco"] != ours.asm["hsaco"]


@pytest.mark.parametrize("arch", WAVE_SIZES)
@pytest.mark.parametrize("name", ["sin", "tanh", "log1p", "cbrt"])
@pytest.mark.parametrize(("ty", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_tritons_device_library_links(arch: str, name: str, ty: str, dtype: Any) -> None:
    function = f"@__ocml_{name}_f{np.finfo(dtype).bits}"
    major, minor = int(arch[3:-2]), int(arch[-2])
    ir = f"""
        @__oclc_ISA_version = addrspace(4) constant i32 {major * 1000 + minor * 100}
        @__oclc_finite_only_opt = addrspace(4) constant i8 0
        @__oclc_unsafe_math_opt = addrspace(4) constant i8 0
        declare {ty} {function}({ty})
        define amdgpu_kernel void @apply(ptr addrspace(1) %data) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %at = getelementptr {ty}, ptr addrspace(1) %data, i32 %id
          %x = load {ty}, ptr addrspace(1) %at
          %y = call {ty} {function}({ty} %x)
          store {ty} %y, ptr addrspace(1) %at
          ret void
        }}"""
    code = wavec.compile(ir, arch, libraries=[LIBRARIES / "ocml.bc", LIBRARIES / "ockl.bc"])
    data = np.geomspace(1e-3, 1e12, 32).astype(dtype)
    expected = getattr(np, name)(data.astype(np.float64))
    wavec.run(code, "apply", [data], group_size=32)
    np.testing.assert_allclose(data, expected, rtol=4 * np.finfo(dtype).eps)
