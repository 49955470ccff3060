"""The self-test, with the simulator as its GPU, and on tinygrad's mock GPU.

The mock is only in tinygrad's repository. Its tests run if TINYGRAD_SRC names a checkout of 0.14.0.
"""

import json
import os
import re
import struct
import subprocess
import sys
from base64 import b64decode
from pathlib import Path
from typing import Any

import pytest
from tinygrad.runtime.support.elf import elf_loader

import wavec
from wavec.selftest import _command
from wavec.selftest._image import ORIGIN, PROPERTIES_AT, USES_DYNAMIC_STACK, Image
from wavec.selftest._program import Buffer, Program

# Runs the self-test with a compiler that takes every work-item for the first.
WITH_BROKEN_COMPILER = """
import runpy, wavec
right = wavec.compile
wavec.compile = lambda ir, *rest, **options: right(
    ir.replace("call i32 @llvm.amdgcn.workitem.id.x()", "add i32 0, 0"), *rest, **options)
runpy.run_module("wavec.selftest", run_name="__main__")
"""

POINTER_TO_TABLE = """
@table = addrspace(1) global [2 x i32] [i32 7, i32 9]
@second = addrspace(1) global ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i32 1)

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %pointer = load ptr addrspace(1), ptr addrspace(1) @second
  %x = load i32, ptr addrspace(1) %pointer
  store i32 %x, ptr addrspace(1) %out
  ret void
}
"""


class SimulatedGpu:
    processor, runtime, interface, is_mock = "gfx1100", "the simulator", "none", False

    def run(self, program: Program, code: bytes) -> list[bytes]:
        return program.simulate(code)


class IdleGpu(SimulatedGpu):
    def run(self, program: Program, code: bytes) -> list[bytes]:
        return [it.initial if isinstance(it, Buffer) else it for it in program.arguments]


class HangingGpu(SimulatedGpu):
    def run(self, program: Program, code: bytes) -> list[bytes]:
        raise RuntimeError("Wait timeout\nand more")


class Command:
    def __init__(self, folder: Path, patch: pytest.MonkeyPatch, capture: Any) -> None:
        self.folder, self.patch, self.capture = folder, patch, capture

    def on(self, gpu: SimulatedGpu, *arguments: str) -> tuple[int, str, str]:
        self.patch.setattr(_command, "open_gpu", lambda: gpu)
        status = _command.main(["--out", str(self.folder), *arguments])
        summary, progress = self.capture.readouterr()
        return status, summary, progress


@pytest.fixture
def command(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: Any) -> Command:
    return Command(tmp_path / "failures", monkeypatch, capsys)


def python(folder: Path, *arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )


def test_right_results_pass_and_leave_no_files(command: Command) -> None:
    status, summary, progress = command.on(SimulatedGpu(), "--count", "4", "--seed", "20")
    assert status == 0
    assert "on gfx1100" in summary
    assert "seeds 20 to 23, features all: 4 agree, 0 fail" in summary
    assert progress.endswith("4/4 programs, 0 failed\n")
    assert not command.folder.exists()


def test_a_wrong_result_is_reported_and_saved(command: Command) -> None:
    status, summary, _ = command.on(IdleGpu(), "--count", "12", "--features", "")
    assert status == 1
    assert "0 agree, 12 fail" in summary
    assert "seed 0: byte " in summary
    assert "the simulator is right" in summary
    assert "and 2 more" in summary
    saved = {it.name for it in command.folder.iterdir()}
    assert saved == {f"seed-{n}.{kind}" for n in range(12) for kind in ("ll", "json", "hsaco")}
    [launch] = json.loads((command.folder / "seed-0.json").read_text())["launches"]
    assert any(b64decode(launch["args"][0]["expect"]["data"]))


def test_a_hang_ends_the_run(command: Command) -> None:
    status, summary, _ = command.on(HangingGpu(), "--seed", "5", "--features", "")
    assert status == 1
    assert "0 agree, 1 fail, stopped at seed 5" in summary
    assert "seed 5: the launch failed: Wait timeout\n" in summary
    assert (command.folder / "seed-5.hsaco").exists()


def test_code_that_faults_in_the_simulator_is_kept_from_the_gpu(command: Command) -> None:
    right = wavec.compile

    def to_null(ir: str, *rest: Any, **options: Any) -> Any:
        stray = "store volatile i32 0, ptr addrspace(1) null\n  ret void"
        return right(ir.replace("ret void", stray), *rest, **options)

    command.patch.setattr(wavec, "compile", to_null)
    status, summary, _ = command.on(HangingGpu(), "--count", "1", "--features", "")
    assert status == 1
    assert "seed 0: not started, since it faults in the simulator" in summary


@pytest.mark.parametrize(
    ("is_mock", "counts"), [(True, "0 fail, 1 beyond the mock"), (False, "1 fail")]
)
def test_only_a_mock_is_spared_instructions(command: Command, is_mock: bool, counts: str) -> None:
    gpu = IdleGpu()
    gpu.is_mock = is_mock
    command.patch.setattr(_command, "MOCK_MISCOMPUTES", ("s_endpgm",))
    status, summary, _ = command.on(gpu, "--count", "1", "--features", "")
    assert status == 1
    assert f"0 agree, {counts}\n" in summary


def test_an_unknown_feature_is_one_line(command: Command) -> None:
    status, summary, error = command.on(SimulatedGpu(), "--features", "flying")
    assert (status, summary, error.count("\n")) == (2, "", 1)
    assert "unknown feature `flying`" in error


@pytest.mark.parametrize("processor", ["gfx942", "gfx1100"])
def test_programs_ask_only_for_what_tinygrad_sets_up(processor: str) -> None:
    kernarg_pointer, wave32 = 1 << 3, 1 << 10
    for seed in range(12):
        program = Program.generate(seed, processor, "all")
        code = wavec.compile(program.ir, processor)
        image = Image.load(code, program.kernel)
        (properties,) = struct.unpack_from("<H", image.contents, PROPERTIES_AT)
        assert properties & ~(wave32 | USES_DYNAMIC_STACK) == kernarg_pointer
        assert b"hidden_" not in code


def test_only_undefined_bytes_may_differ() -> None:
    buffer = Buffer(initial=bytes(3), expected=b"abc", undefined=frozenset({1}))
    program = Program("", "", "k", (1, 1, 1), (1, 1, 1), [b"v", buffer])
    assert program.difference([b"v", b"axc"]) is None
    assert program.difference([b"v", b"axd"]) == "byte 2 of argument 1 is 0x64, not 0x63"


def test_the_image_starts_with_a_descriptor_and_has_its_pointers_filled_in() -> None:
    image = Image.load(wavec.compile(POINTER_TO_TABLE, "gfx1100"), "k")
    loaded, sections, relocations = elf_loader(image.as_rodata())
    assert bytes(loaded) == image.contents
    assert [it.header.sh_addr for it in sections if it.name == ".rodata"] == [0]
    assert not relocations

    (entry,) = struct.unpack_from("<q", image.contents, 16)
    assert entry > ORIGIN and entry % 256 == 0
    assert struct.pack("<I", 0xBFB00000) in image.contents[entry : entry + 256]  # s_endpgm

    base, [place] = 0x7000_0000_0000, image.pointers
    memory = image.at(base)
    (pointer,) = struct.unpack_from("<Q", memory, place)
    assert struct.unpack_from("<i", memory, pointer - base) == (9,)


def test_without_tinygrad_it_says_so_in_one_line(tmp_path: Path) -> None:
    script = "import sys; sys.modules['tinygrad'] = None; import wavec.selftest.__main__"
    done = python(tmp_path, "-c", script)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "needs tinygrad" in done.stderr


@pytest.mark.skipif(Path("/dev/kfd").exists(), reason="this machine has a GPU")
def test_without_a_gpu_it_says_so_in_one_line(tmp_path: Path) -> None:
    done = python(tmp_path, "-m", "wavec.selftest", DEV="KFD+AMD")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "no AMD GPU" in done.stderr


@pytest.fixture(params=["gfx1100", "gfx1201"])
def mock(request: pytest.FixtureRequest) -> dict[str, str]:
    """The environment that chooses the mock. It compiles its own parts with `CC`, or clang."""
    checkout = os.environ.get("TINYGRAD_SRC") or pytest.skip("TINYGRAD_SRC is not set")
    path = [str(Path(checkout).resolve()), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"DEV": f"MOCKKFD+AMD::{request.param}", "PYTHONPATH": os.pathsep.join(path)}


def test_the_mock_gpu_agrees(tmp_path: Path, mock: dict[str, str]) -> None:
    done = python(tmp_path, "-m", "wavec.selftest", "--count", "3", **mock)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "a mock GPU" in done.stdout
    assert re.search(r" [1-3] agree, 0 fail", done.stdout)


def test_the_mock_gpu_shows_a_broken_kernel(tmp_path: Path, mock: dict[str, str]) -> None:
    done = python(tmp_path, "-c", WITH_BROKEN_COMPILER, "--count=3", "--features=", **mock)
    assert done.returncode == 1, done.stdout + done.stderr
    assert "the simulator is wrong too" in done.stdout
    assert list(tmp_path.glob("wavec-selftest/seed-*.ll"))
