"""The package's own interface."""

import pickle
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import wavec

SAXPY = Path(__file__).parents[2] / "examples" / "saxpy.ll"
ADD = """
define amdgpu_kernel void @add(ptr addrspace(1) %data, half %amount) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr half, ptr addrspace(1) %data, i32 %id
  %old = load half, ptr addrspace(1) %at
  %new = fadd half %old, %amount
  store half %new, ptr addrspace(1) %at
  ret void
}
"""


@pytest.mark.parametrize("mcpu", wavec.processors())
def test_a_kernel_updates_an_array(mcpu: str) -> None:
    data = np.arange(12, dtype=np.float16).reshape(3, 4)
    counts = wavec.run(wavec.compile(ADD, mcpu=mcpu), "add", [data, np.float16(0.5)], group_size=12)
    assert data.ravel().tolist() == [index + 0.5 for index in range(12)]
    assert counts.instructions > 4


def test_assembly_gives_the_same_code() -> None:
    assembled = wavec.assemble(wavec.compile(SAXPY, "gfx942", filetype="asm"), "gfx942")
    listing = wavec.disassemble(assembled)
    assert "s_endpgm" in listing
    assert listing == wavec.disassemble(wavec.compile(SAXPY.read_bytes(), "gfx942"))


def test_the_report_names_lines() -> None:
    (kernel,) = wavec.report(ADD, "gfx1100")["kernels"]
    assert (kernel["name"], kernel["spills"], kernel["occupancy"]) == ("add", [], 16)
    assert all(2 <= peak["line"] <= 8 for peak in kernel["pressure"]) and kernel["pressure"]


def test_a_refusal_has_a_place_and_crosses_processes() -> None:
    with pytest.raises(wavec.CompileError, match="<input>:6:3: error: .*'bad' is not") as caught:
        wavec.compile(ADD.replace("%new = fadd", "bad"))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.line, copy.column) == (6, 3)
    with pytest.raises(wavec.CompileError, match="gfx1"):
        wavec.compile(ADD, mcpu="gfx1")
    with pytest.raises(TypeError, match="optimise"):
        wavec.compile(ADD, optimise=False)  # type: ignore[call-overload]


def test_bad_launches_leave_the_arrays_alone() -> None:
    code, data, one = wavec.compile(ADD), np.zeros(8, np.float16), np.float16(1)
    with pytest.raises(wavec.SimulationError):
        wavec.run(code, "add", [data, one], group_size=9)
    with pytest.raises(TypeError, match="argument 1 is float"):
        wavec.run(code, "add", [data, 1.0], group_size=8)
    with pytest.raises(ValueError, match="contiguous"):
        wavec.run(code, "add", [data[::2], one], group_size=4)
    with pytest.raises(ValueError, match="share memory"):
        wavec.run(code, "add", [data, data[2:]], group_size=4)
    data.flags.writeable = False
    with pytest.raises(wavec.SimulationError, match="read-only"):
        wavec.run(code, "add", [data, one], group_size=8)
    assert not data.any()


def test_other_threads_run_during_a_compile() -> None:
    ir = "".join(ADD.replace("@add", f"@add{index}") for index in range(1000))
    worker = threading.Thread(target=wavec.compile, args=(ir,))
    worker.start()
    turns = 0
    while worker.is_alive():
        time.sleep(0.0001)
        turns += 1
    assert turns > 10
