"""Lays a linked code object out in memory, for a runtime that loads only the simplest ones."""

from __future__ import annotations

import struct
from dataclasses import dataclass

PT_LOAD = 1
SHT_PROGBITS, SHT_STRTAB, SHT_RELA, SHT_DYNSYM = 1, 3, 4, 11
R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64 = 3, 13
SECTION = struct.Struct("<IIQQQQIIQQ")
SEGMENT = struct.Struct("<IIQQQQQQ")
SYMBOL = struct.Struct("<IBBHQQ")
RELOCATION = struct.Struct("<QIIq")

# The fields of a kernel descriptor that are read or changed.
DESCRIPTOR_BYTES = 64
SCRATCH_BYTES_AT, ENTRY_AT, PROPERTIES_AT = 4, 16, 56
USES_DYNAMIC_STACK = 1 << 11
# What a recursive kernel gets beyond its fixed scratch, as a runtime would add it.
DYNAMIC_STACK_BYTES = 16 << 10
# The object follows the copy of its descriptor here, which keeps its alignment.
ORIGIN = 4096


@dataclass(frozen=True)
class Image:
    """A copy of the kernel's descriptor, and at `ORIGIN` the segments of the code object."""

    contents: bytes
    pointers: dict[int, int]
    """For each place that holds an address, the offset that it points at."""

    @staticmethod
    def load(code: bytes, kernel: str) -> Image:
        segments_at, sections_at = struct.unpack_from("<QQ", code, 32)
        segment_count, _, section_count = struct.unpack_from("<HHH", code, 56)
        memory = bytearray(ORIGIN)
        for index in range(segment_count):
            segment = SEGMENT.unpack_from(code, segments_at + index * SEGMENT.size)
            kind, _, offset, address, _, stored, size, _ = segment
            if kind == PT_LOAD:
                start = ORIGIN + address
                memory.extend(bytes(max(0, start + size - len(memory))))
                memory[start : start + stored] = code[offset : offset + stored]

        headers = code[sections_at:][: section_count * SECTION.size]
        sections = [
            (kind, code[offset : offset + size], link)
            for _, kind, _, _, offset, size, link, *_ in SECTION.iter_unpack(headers)
        ]
        [(table, names)] = [(it[1], sections[it[2]][1]) for it in sections if it[0] == SHT_DYNSYM]
        symbols = [
            (names[name : names.index(0, name)].decode(), ORIGIN + value)
            for name, _, _, _, value, _ in SYMBOL.iter_unpack(table)
        ]
        pointers = {}
        for relocations in (contents for kind, contents, _ in sections if kind == SHT_RELA):
            for place, kind, symbol, addend in RELOCATION.iter_unpack(relocations):
                if kind not in (R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64):
                    raise ValueError(f"the code object has a dynamic relocation of type {kind}")
                # A relative one names the null symbol, which is at the origin.
                pointers[ORIGIN + place] = symbols[symbol][1] + addend

        descriptor = dict(symbols)[f"{kernel}.kd"]
        memory[:DESCRIPTOR_BYTES] = memory[descriptor : descriptor + DESCRIPTOR_BYTES]
        _add(memory, "<q", ENTRY_AT, descriptor)
        if struct.unpack_from("<H", memory, PROPERTIES_AT)[0] & USES_DYNAMIC_STACK:
            _add(memory, "<I", SCRATCH_BYTES_AT, DYNAMIC_STACK_BYTES)
        return Image(bytes(memory), pointers)

    def at(self, address: int) -> bytearray:
        """The contents as they must be at that address."""
        memory = bytearray(self.contents)
        for place, target in self.pointers.items():
            struct.pack_into("<Q", memory, place, address + target)
        return memory

    def as_rodata(self) -> bytes:
        """An ELF file whose one section, `.rodata`, holds the contents."""
        names, header_bytes = b"\0.rodata\0.shstrtab\0", 64
        names_at = header_bytes + 3 * SECTION.size
        contents_at = names_at + len(names)
        header = struct.pack(
            "<4s3B9xHHIQQQIHHHHHH",
            *(b"\x7fELF", 2, 1, 1),  # 64 bits, little-endian, version 1
            *(1, 224, 1),  # relocatable, for AMD GPUs, version 1
            *(0, 0, header_bytes, 0),  # no entry, no segments, the section headers, no flags
            *(header_bytes, 0, 0, SECTION.size, 3, 2),  # three sections, the last with the names
        )
        rodata = SECTION.pack(1, SHT_PROGBITS, 0, 0, contents_at, len(self.contents), 0, 0, 1, 0)
        strings = SECTION.pack(9, SHT_STRTAB, 0, 0, names_at, len(names), 0, 0, 1, 0)
        return header + bytes(SECTION.size) + rodata + strings + names + self.contents


def _add(memory: bytearray, layout: str, offset: int, amount: int) -> None:
    struct.pack_into(layout, memory, offset, struct.unpack_from(layout, memory, offset)[0] + amount)
