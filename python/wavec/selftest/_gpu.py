"""Starts one kernel through tinygrad's AMD device."""

from __future__ import annotations

import struct
from importlib import metadata
from typing import Any, cast

from tinygrad.device import Device, TinyELF
from tinygrad.dtype import dtypes
from tinygrad.helpers import DEV

from wavec import _native

from ._image import Image
from ._program import Buffer, Program

# Compilers widen an aligned load, which may then run past a buffer's end.
SLACK_BYTES = 64


class Gpu:
    def __init__(self) -> None:
        """Raises whatever tinygrad raises if it finds no GPU."""
        self._device = cast(Any, Device["AMD"])
        self.processor: str = self._device.arch
        self.interface = type(self._device.iface).__name__.removesuffix("Iface")
        self.is_mock = self.interface.startswith("MOCK")
        try:
            self.runtime = f"tinygrad {metadata.version('tinygrad')}"
        except metadata.PackageNotFoundError:
            self.runtime = "tinygrad from source"

    def run(self, program: Program, code: bytes) -> list[bytes]:
        """What each argument holds after the launch."""
        allocator, buffers = self._device.allocator, {}
        segment = bytearray()
        offsets = _native.argument_offsets(code, program.kernel)
        for index, (argument, offset) in enumerate(zip(program.arguments, offsets, strict=True)):
            if isinstance(argument, Buffer):
                buffers[index] = allocator.alloc(len(argument.initial) + SLACK_BYTES)
                allocator._copyin(buffers[index], memoryview(bytearray(argument.initial)))
                argument = struct.pack("<Q", buffers[index].va_addr)
            segment = segment.ljust(offset, b"\0") + argument

        self._launch(program, Image.load(code, program.kernel), segment)

        results = []
        for index, argument in enumerate(program.arguments):
            result = bytearray(argument.initial if isinstance(argument, Buffer) else argument)
            if index in buffers:
                allocator._copyout(memoryview(result), buffers[index])
                allocator.free(buffers[index], len(result) + SLACK_BYTES)
            results.append(bytes(result))
        return results

    def _launch(self, program: Program, image: Image, segment: bytearray) -> None:
        # tinygrad lays out arguments by their types, so the segment goes as so many dwords.
        padded = segment + bytes(-len(segment) % 4)
        dwords = tuple(dword for (dword,) in struct.iter_unpack("<I", padded))
        signature = tuple((None, slot, dtypes.uint32, ()) for slot in range(len(dwords)))
        elf = TinyELF(image.as_rodata(), program.kernel, DEV.target("AMD"), signature)
        kernel = self._device.runtime(elf)
        self._device.allocator._copyin(kernel.lib_gpu, memoryview(image.at(kernel.lib_gpu.va_addr)))
        self._device.synchronize()
        kernel(global_size=program.groups, local_size=program.group_size, vals=dwords, wait=True)
