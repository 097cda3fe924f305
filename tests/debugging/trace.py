"""Steps through `run` of trace.c one instruction at a time, and writes what gdb sees to $TRACE.

At each instruction, unwinding has to give the caller's address, stack pointer and preserved
registers as they were at the call. The values of variables are for the test to compare.
"""

import contextlib
import json
import os
import pathlib
from typing import Iterator, NamedTuple

import gdb

IS_MIPS = gdb.selected_inferior().architecture().name().startswith("mips")
if IS_MIPS:
    PRESERVED = ["sp"] + [f"s{number}" for number in range(9)]
    LINK, CALLS, DELAY = "ra", ("jal", "bal"), 4
else:
    PRESERVED = ["sp"] + [f"r{number}" for number in range(4, 12)]
    LINK, CALLS, DELAY = "lr", ("bl",), 0
THUMB_BIT = 1
# Name prefixes of the functions that other compilers compiled.
LIBRARY = ("__", "mem")
# Variables in memory, which are uninitialised until they are stored. Only the probes check them.
UNSET_AT_FIRST = ("parts:block", "aligned:lined")
SCALARS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_FLT)


class Call(NamedTuple):
    return_address: int
    registers: list[int]


def registers(frame: gdb.Frame) -> list[int]:
    return [int(frame.read_register(name)) for name in PRESERVED]


def frames(frame: gdb.Frame) -> Iterator[gdb.Frame]:
    while frame is not None and frame.name() != "main":
        yield frame
        frame = frame.older()


def caller(frame: gdb.Frame) -> gdb.Frame:
    while frame.type() == gdb.INLINE_FRAME:
        frame = frame.older()
    frame = frame.older()
    while frame.type() == gdb.TAILCALL_FRAME:
        frame = frame.older()
    return frame


def leaves(name: str, value: gdb.Value) -> Iterator[tuple[str, str]]:
    """The known numbers within a value."""
    ty = value.type.strip_typedefs()
    if ty.code == gdb.TYPE_CODE_STRUCT:
        for field in ty.fields():
            yield from leaves(f"{name}.{field.name}", value[field])
    elif ty.code == gdb.TYPE_CODE_ARRAY and ty.target().sizeof > 1:
        for index in range(ty.range()[1] + 1):
            yield from leaves(f"{name}[{index}]", value[index])
    elif ty.code in SCALARS and not value.is_optimized_out:
        with contextlib.suppress(gdb.MemoryError):
            yield name, str(value)


def variables(frame: gdb.Frame) -> Iterator[tuple[str, str]]:
    block = frame.block() if frame.function() else None
    while block:
        for symbol in block:
            # QEMU shows gdb only the low half of a MIPS floating-point register.
            is_hidden = IS_MIPS and symbol.name == "gain"
            if (symbol.is_variable or symbol.is_argument) and not is_hidden:
                yield from leaves(f"{frame.name()}:{symbol.name}", symbol.value(frame))
        block = None if block.function else block.superblock


def call_at(frame: gdb.Frame) -> Call:
    return Call(int(frame.read_register(LINK)) & ~THUMB_BIT & 0xFFFFFFFF, registers(frame))


def trace() -> dict[str, list]:
    probe = int(gdb.parse_and_eval("&probe")) & ~THUMB_BIT
    calls = [call_at(gdb.newest_frame())]
    faults, probes, seen = [], [], {}
    while calls:
        frame = gdb.newest_frame()
        if frame.name().startswith(LIBRARY):
            gdb.execute(f"tbreak *{calls.pop().return_address}", to_string=True)
            gdb.execute("continue", to_string=True)
            continue
        address, outer = frame.pc(), caller(frame)
        if Call(outer.pc(), registers(outer)) != calls[-1]:
            faults.append(f"unwinding fails at {address:#x} in {frame.name()}")
        for inner in frames(frame):
            for name, value in variables(inner):
                if not name.startswith(UNSET_AT_FIRST):
                    seen.setdefault((name, value), address)
            if inner.type() != gdb.INLINE_FRAME:
                break
        if address == probe:
            probes.append(dict(pair for outer in frames(frame) for pair in variables(outer)))
        text = frame.architecture().disassemble(address)[0]
        gdb.execute("stepi", to_string=True)
        now = call_at(gdb.newest_frame())
        here = gdb.newest_frame().pc()
        after = address + text["length"] + DELAY
        if here == calls[-1].return_address:
            calls.pop()
        elif text["asm"].startswith(CALLS) and here != after and now.return_address == after:
            calls.append(now)
    values = [[name, value, address] for (name, value), address in seen.items()]
    return {"faults": faults, "probes": probes, "values": values}


gdb.execute("set suppress-cli-notifications on")
gdb.execute("break *run")
gdb.execute("continue")
pathlib.Path(os.environ["TRACE"]).write_text(json.dumps(trace()))
gdb.execute("kill")
