"""tinygrad compiles through the plug-in, and the simulator stands in for its GPU."""

import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytest
from tinygrad.device import Compiled, CompileError, Device
from tinygrad.helpers import Context
from tinygrad.renderer import llvmir
from tinygrad.runtime import ops_python
from tinygrad.tensor import Tensor

import wavec
import wavec.tinygrad

REFUSED = """
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = load fp128, ptr addrspace(1) %p
  %y = fneg fp128 %x
  store fp128 %y, ptr addrspace(1) %p
  ret void
}
"""


class SimulatedProgram:
    launches = 0

    def __init__(self, _device: Compiled, program: Any) -> None:
        self.program = program

    def __call__(self, *buffers: Any, global_size: Any, local_size: Any, **_: Any) -> None:
        arrays = [np.frombuffer(buffer, np.uint8) for buffer in buffers]
        code, name = self.program.lib, self.program.name
        wavec.run(code, name, arrays, groups=global_size, group_size=local_size or 1)
        SimulatedProgram.launches += 1


@pytest.fixture(params=["gfx1100", "gfx1200", "gfx942", "gfx950"])
def device(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[Compiled]:
    """tinygrad's host-memory device, with AMD's renderer and the simulator as its runtime."""
    host = Device["PYTHON"]
    assert isinstance(host, ops_python.PythonDevice)
    monkeypatch.setattr(host, "renderers", [llvmir.AMDLLVMRenderer])
    monkeypatch.setattr(host, "runtime_t", SimulatedProgram)
    monkeypatch.setattr(host, "arch", request.param)
    wavec.tinygrad.install()
    with Context(DEV="PYTHON"):  # type: ignore[no-untyped-call]
        yield host
    wavec.tinygrad.uninstall()


def softmax(x: Any) -> Any:
    return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)


@pytest.mark.parametrize(
    ("program", "reference"),
    [
        (lambda x: (x * 2 + 1).relu().sum(axis=0), lambda x: np.maximum(x * 2 + 1, 0).sum(axis=0)),
        (lambda x: x.softmax(), softmax),
        (lambda x: x.half().matmul(x.half().T, dtype="float32"), lambda x: x @ x.T),
    ],
    ids=["reduce", "softmax", "matmul"],
)
def test_results_are_right(
    device: Compiled, program: Callable[[Any], Any], reference: Callable[[Any], Any]
) -> None:
    x = (np.random.default_rng(0).integers(-8, 8, (32, 32)) / 4).astype(np.float32)
    before = SimulatedProgram.launches
    np.testing.assert_allclose(program(Tensor(x)).numpy(), reference(x), rtol=1e-5)
    assert SimulatedProgram.launches > before
    assert isinstance(device.compiler, wavec.tinygrad.WavecCompiler)


def test_only_the_fallback_calls_llvm(device: Compiled, monkeypatch: pytest.MonkeyPatch) -> None:
    class Llvm:
        def __init__(self, arch: str) -> None:
            self.compile = lambda _: arch.encode()

    with pytest.raises(CompileError, match="fp128"):
        device.compiler.compile(REFUSED)
    wavec.tinygrad.install(fallback=True)
    # As a worker process gets it.
    renderer = pickle.loads(pickle.dumps(device.renderer))
    monkeypatch.setattr(wavec.tinygrad, "_llvm_compiler", Llvm)
    with pytest.warns(wavec.FallbackWarning, match="fp128"):
        assert renderer.compiler.compile(REFUSED).decode() == device.arch


def test_a_comparison_outlives_llvms_failure(
    device: Compiled, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    class Llvm:
        def __init__(self, arch: str) -> None:
            self.arch = arch

        def compile(self, src: str) -> bytes:
            if "@hard" in src:
                raise RuntimeError("cannot select")
            return wavec.compile(src, self.arch, filetype="obj")

    wavec.tinygrad.install(compare=True)
    compiler = pickle.loads(pickle.dumps(device.renderer)).compiler
    monkeypatch.setattr(wavec.tinygrad, "_llvm_compiler", Llvm)
    for name, starts in [
        ("easy", ["easy", "VGPRs", "wavec", "LLVM"]),
        ("hard", ["LLVM", "hard", "VGPRs", "wavec"]),
    ]:
        code = compiler.compile(f"define amdgpu_kernel void @{name}() {{\n  ret void\n}}")
        assert "s_endpgm" in wavec.disassemble(code)
        assert [line.split()[0] for line in capsys.readouterr().err.splitlines()] == starts
