"""The command line, the loop over seeds, and the summary."""

from __future__ import annotations

import argparse
import contextlib
import platform
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import wavec

from ._program import FEATURES_OF_PROCESSOR, Program

if TYPE_CHECKING:
    from ._gpu import Gpu

FAILED, CANNOT_RUN = 1, 2
PROGRAMS = 300
# tinygrad's mock GPU is slow, and lacks or miscomputes much of the instruction set.
MOCK_PROGRAMS, MOCK_FEATURES = 10, "branches,loops,lds,private"
# It also multiplies all 32 bits of these instructions' 24-bit operands.
MOCK_MISCOMPUTES = ("v_mul_i32_i24", "v_mad_i32_i24")
MOST_FAILURES_SHOWN = 10


@dataclass
class Tally:
    agreed: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    failures: dict[int, str] = field(default_factory=dict)
    stopped: str = ""


class DeviceLost(Exception):
    """The GPU has hung or faulted, so later results would mean nothing."""


class BeyondMock(Exception):
    """The code is right in the simulator, and has an instruction that the mock gets wrong."""


def failure_of(program: Program, gpu: Gpu, stem: Path) -> str | None:
    """Saves the program's files before it runs, so that they outlast a crash."""
    stem.with_suffix(".ll").write_text(program.ir)
    stem.with_suffix(".json").write_text(program.launch_file)
    try:
        code = wavec.compile(program.ir, gpu.processor, mattr=FEATURES_OF_PROCESSOR, verify=True)
    except wavec.CompileError as error:
        return f"does not compile: {first_line(error)}"
    stem.with_suffix(".hsaco").write_bytes(code)
    try:
        in_simulator = program.difference(program.simulate(code))
    except wavec.SimulationError as error:
        return f"not started, since it faults in the simulator: {first_line(error)}"
    if gpu.is_mock and not in_simulator:
        assembly = wavec.disassemble(code)
        if any(mnemonic in assembly for mnemonic in MOCK_MISCOMPUTES):
            raise BeyondMock
    try:
        results = gpu.run(program, code)
    except Exception as error:
        raise DeviceLost(f"the launch failed: {first_line(error)}") from error
    on_gpu = program.difference(results)
    return on_gpu and f"{on_gpu}; the simulator is {'wrong too' if in_simulator else 'right'}"


def run_seed(seed: int, features: str, gpu: Gpu, folder: Path, tally: Tally) -> None:
    try:
        program = Program.generate(seed, gpu.processor, features)
    except wavec.SimulationError:
        tally.set_aside["too long for the interpreter"] += 1
        return
    stem = folder / f"seed-{seed}"
    try:
        failure = failure_of(program, gpu, stem)
        tally.agreed += not failure
    except BeyondMock:
        failure = None
        tally.set_aside["beyond the mock"] += 1
    except DeviceLost as error:
        failure, tally.stopped = str(error), f"stopped at seed {seed}"
    if failure:
        tally.failures[seed] = failure
        return
    for suffix in (".ll", ".json", ".hsaco"):
        stem.with_suffix(suffix).unlink()


def run_seeds(seeds: range, features: str, gpu: Gpu, folder: Path) -> Tally:
    tally, is_terminal = Tally(), sys.stderr.isatty()
    folder.mkdir(parents=True, exist_ok=True)
    for done, seed in enumerate(seeds, 1):
        try:
            run_seed(seed, features, gpu, folder, tally)
        except KeyboardInterrupt:
            tally.stopped = f"interrupted at seed {seed}"
        is_last = done == len(seeds) or bool(tally.stopped)
        if is_terminal or is_last or done % max(1, len(seeds) // 10) == 0:
            progress = f"{done}/{len(seeds)} programs, {len(tally.failures)} failed"
            print(progress, end="\r" if is_terminal and not is_last else "\n", file=sys.stderr)
        if is_last:
            break
    with contextlib.suppress(OSError):
        folder.rmdir()  # only if it is empty
    return tally


def summary(tally: Tally, seeds: range, features: str, gpu: Gpu, folder: Path) -> str:
    counts = f"{tally.agreed} agree, {len(tally.failures)} fail"
    notes = [*(f"{count} {why}" for why, count in tally.set_aside.items()), tally.stopped]
    system = f"{platform.system()} {platform.release()}"
    lines = [
        f"wavec {wavec.__version__} self-test on {gpu.processor}"
        + (", a mock GPU" if gpu.is_mock else ""),
        f"{gpu.runtime} ({gpu.interface}), Python {platform.python_version()}, {system}",
        f"seeds {seeds.start} to {seeds.stop - 1}, features {features or 'none'}: "
        + ", ".join(filter(None, [counts, *notes])),
    ]
    failures = [f"  seed {seed}: {failure}" for seed, failure in tally.failures.items()]
    lines += failures[:MOST_FAILURES_SHOWN]
    if len(failures) > MOST_FAILURES_SHOWN:
        lines.append(f"  and {len(failures) - MOST_FAILURES_SHOWN} more")
    if failures:
        lines.append(f"Each failing program is in {folder}. Please attach one to a bug report.")
    return "\n".join(lines)


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def open_gpu() -> Gpu | str:
    """The GPU, or the line that says why there is none."""
    try:
        from ._gpu import Gpu
    except ImportError as error:
        return f"it needs tinygrad 0.14 (pip install tinygrad): {first_line(error)}"
    try:
        gpu = Gpu()
    except Exception as error:  # noqa: BLE001  # each of tinygrad's drivers fails in its own way
        return f"tinygrad finds no AMD GPU that it can use: {first_line(error)}"
    return gpu if gpu.processor in wavec.processors() else f"wavec does not know {gpu.processor}"


def at_least(least: int, text: str) -> int:
    if not text.isdecimal() or not least <= int(text) < 1 << 63:
        raise argparse.ArgumentTypeError(f"expected a number from {least} on")
    return int(text)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m wavec.selftest",
        description="Runs random programs on the local GPU, and compares with the interpreter.",
    )
    add = parser.add_argument
    add("--count", type=lambda it: at_least(1, it), help=f"programs to run (default {PROGRAMS})")
    add("--seed", type=lambda it: at_least(0, it), default=0, help="the first seed (default 0)")
    add("--features", help="what programs may use, such as i64,loops or all,-calls (default all)")
    add("--out", type=Path, default=Path("wavec-selftest"), help="the folder for failing programs")
    options = parser.parse_args(arguments)

    gpu = open_gpu()
    if isinstance(gpu, str):
        print(f"wavec.selftest cannot run: {gpu}", file=sys.stderr)
        return CANNOT_RUN
    count, features = (MOCK_PROGRAMS, MOCK_FEATURES) if gpu.is_mock else (PROGRAMS, "all")
    features = features if options.features is None else options.features
    seeds = range(options.seed, options.seed + (options.count or count))
    try:
        tally = run_seeds(seeds, features, gpu, options.out)
    except (OSError, ValueError) as error:  # the folder, or the list of features
        print(f"wavec.selftest cannot run: {error}", file=sys.stderr)
        return CANNOT_RUN
    print(summary(tally, seeds, features, gpu, options.out))
    return FAILED if tally.failures or tally.stopped or not tally.agreed else 0
