"""A random program, and what the interpreter says that it leaves in memory."""

from __future__ import annotations

import json
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass

from wavec import _native

# tinygrad's plug-in compiles for this mode too.
FEATURES_OF_PROCESSOR = "+cumode"


@dataclass(frozen=True)
class Buffer:
    initial: bytes
    expected: bytes
    undefined: frozenset[int]
    """The offsets at which any value is right."""


@dataclass(frozen=True)
class Program:
    ir: str
    launch_file: str
    kernel: str
    groups: tuple[int, int, int]
    group_size: tuple[int, int, int]
    arguments: list[Buffer | bytes]

    @staticmethod
    def generate(seed: int, processor: str, features: str) -> Program:
        """Raises `wavec.SimulationError` if the interpreter does not finish."""
        ir, launch_file = _native.random_program(seed, processor, FEATURES_OF_PROCESSOR, features)
        [launch] = json.loads(launch_file)["launches"]
        arguments: list[Buffer | bytes] = [
            b64decode(argument["value"])
            if "value" in argument
            else Buffer(
                b64decode(argument.get("init", "")).ljust(argument["buffer"], b"\0"),
                b64decode(argument["expect"]["data"]),
                frozenset(argument["expect"].get("skip", ())),
            )
            for argument in launch["args"]
        ]
        groups, group_size = tuple(launch["groups"]), tuple(launch["group_size"])
        return Program(ir, launch_file, launch["kernel"], groups, group_size, arguments)

    def difference(self, results: Sequence[bytes]) -> str | None:
        """Describes the first wrong byte. `results` has an entry for each argument."""
        for index, (argument, result) in enumerate(zip(self.arguments, results, strict=True)):
            if isinstance(argument, bytes) or result == argument.expected:
                continue
            for offset, (found, expected) in enumerate(zip(result, argument.expected, strict=True)):
                if found != expected and offset not in argument.undefined:
                    return f"byte {offset} of argument {index} is {found:#04x}, not {expected:#04x}"
        return None

    def simulate(self, code: bytes) -> list[bytes]:
        """Runs `code` in the strict simulator, whose faults it raises."""
        return _native.simulate(code, self.launch_file)
