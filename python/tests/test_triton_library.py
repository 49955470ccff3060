"""An unmodified Triton program moves to wavec through one environment variable."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from triton._C.libtriton import llvm
from triton.backends.amd import compiler

import wavec

PROGRAM = """
import sys
from pathlib import Path
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice

@triton.jit
def layer(out, a, b):
    at = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    product = libdevice.tanh(tl.dot(tl.load(a + at), tl.load(b + at)) * 0.01)
    tl.store(out + at, product - tl.max(product, axis=1)[:, None])

source = triton.compiler.ASTSource(layer, {"out": "*fp32", "a": "*fp16", "b": "*fp16"})
kernel = triton.compile(source, GPUTarget("hip", sys.argv[1], int(sys.argv[2])))
Path("layer.hsaco").write_bytes(kernel.asm["hsaco"])
assert "wavec" not in sys.modules
assert "libtriton_amd_codegen" not in Path("/proc/self/maps").read_text()
print(kernel.metadata.shared)
"""
EMPTY = "define amdgpu_kernel void @k() {\n  ret void\n}"


@pytest.fixture(scope="module")
def library() -> str:
    command = [sys.executable, "-m", "wavec.triton_library"]
    return subprocess.check_output(command, text=True).strip()


@pytest.mark.parametrize(
    ("arch", "lanes"), [("gfx1100", 32), ("gfx1200", 32), ("gfx942", 64), ("gfx950", 64)]
)
def test_the_variable_alone_is_enough(library: str, tmp_path: Path, arch: str, lanes: int) -> None:
    (tmp_path / "program.py").write_text(PROGRAM)
    variables = {"TRITON_AMD_CODEGEN_PATH": library, "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "program.py", arch, str(lanes)]
    shared = subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables)
    a, b = np.random.default_rng(0).integers(-4, 4, (2, 32, 32)).astype(np.float16)
    out = np.zeros((32, 32), np.float32)
    arguments = [out, a, b, None, None]
    code = tmp_path / "layer.hsaco"
    wavec.run(code, "layer", arguments, group_size=4 * lanes, dynamic_lds=int(shared))
    product = np.tanh(a.astype(np.float64) @ b * 0.01)
    np.testing.assert_allclose(out, product - product.max(axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"abi_version": 2}, "ABI version 2"),
        ({"flags": b"enable-unsafe-fp-math"}, "enable-unsafe-fp-math"),
        ({"abi": b"other"}, "'other'"),
        ({"processor": b"gfx1250"}, "gfx1250"),
        ({"triple": b"x86_64-linux-gnu"}, "x86_64"),
    ],
)
def test_what_could_change_the_meaning_is_refused(
    library: str, change: dict[str, object], message: str
) -> None:
    functions = compiler._load_amd_codegen(library)
    known = {"abi_version": 1, "triple": b"amdgcn-amd-amdhsa", "processor": b"gfx1100"}
    text, size, error = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_void_p()
    results = [ctypes.byref(result) for result in (text, size, error)]
    for fields, status in [(known, 0), (known | change, 1)]:
        options = ctypes.byref(compiler._AMDGPUCodegenOptions(**fields))
        ir = EMPTY.encode()
        assert functions.triton_amdgpu_compile(ir, len(ir), options, *results) == status
    assert b"s_endpgm" in ctypes.string_at(text, size.value)
    assert message in ctypes.string_at(error).decode()
    functions.triton_amdgpu_free(text)
    functions.triton_amdgpu_free(error)


def test_another_build_has_another_revision(library: str, tmp_path: Path) -> None:
    other = tmp_path / "other.so"
    other.write_bytes(Path(library).read_bytes() + b"\0")
    ours, theirs = (
        compiler._load_amd_codegen(path).triton_amdgpu_revision() for path in (library, str(other))
    )
    assert ours.startswith(f"wavec-{wavec.__version__}-".encode()) and ours != theirs


@pytest.mark.parametrize(
    ("attribute", "modes"),
    [
        ("denormal_fpenv(preservesign)", (0, 0)),
        ("denormal_fpenv(float: preservesign)", (0, 3)),
        ("denormal_fpenv(preservesign|ieee, float: ieee|preservesign)", (2, 1)),
        ('denormal_fpenv(dynamic) "denormal-fp-math-f32"="preserve-sign"', (0, 3)),
        ("nooutline flatten noipa", (3, 3)),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_llvm_24s_attributes_are_read_from_bitcode(attribute: str, modes: tuple[int, int]) -> None:
    text = EMPTY.replace("()", f"() {attribute}")
    assembly = wavec.compile(llvm.to_bitcode(text, False), "gfx942", filetype="asm")
    assert assembly == wavec.compile(text, "gfx942", filetype="asm")
    assert f"denorm_mode_32 {modes[0]}" in assembly and f"denorm_mode_16_64 {modes[1]}" in assembly
