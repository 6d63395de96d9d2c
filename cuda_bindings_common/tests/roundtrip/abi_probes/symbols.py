"""The symbols that the bindings asked for, against the headers' macros and the real libraries' export tables."""

import dataclasses
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomllib
from elftools.elf.elffile import ELFFile

from abi_probes.calls import MODES
from abi_probes.compiler import binary_tool
from abi_probes.results import Mismatch, Result, expect
from abi_probes.subjects import Subject
from cutesting import environment, headers, native
from cutesting.host import on_host

_OF_THE_DRIVER = ("cuda", "nvml")
# How to list the functions of Windows' libraries.
_LISTINGS = {
    ".dll": ("objdump", "-p", r"^\t\[ *\d+\] (?:\+base\[ *\d+\] +\w+ )?(\w+)$"),
    ".lib": ("nm", "--extern-only", r"^\w+ T (\w+)$"),
}


def find_library(name: str, driver: Path, conda_pin: Path) -> Path | None:
    """None for a library of the driver's that no package has for the platform, not even as a stub."""
    toolkit, file = environment.toolkit_root(), native.library_file(name)
    candidates = [driver / "cuda-compat" / file] if environment.target_platform() == "linux-64" else [driver / file]
    candidates += [toolkit / each / file for each in ("lib", "nvvm/lib64", "bin", "bin/x86_64", "nvvm/bin")]
    # CUDA 12's wheel has NVVM without its version.
    candidates += [toolkit / "nvvm/lib64/libnvvm.so"] * (name == "nvvm")
    if name in _OF_THE_DRIVER and environment.target_platform() != "linux-64":
        candidates += [toolkit / "lib/x64" / f"{name}.lib", *toolkit.glob(f"lib/stubs/{file.partition('.')[0]}.so")]
        return next(filter(Path.exists, candidates), None)
    # NVML comes with the kernel driver, and no package has more of it than the toolkit's stub.
    if name == "nvml":
        candidates += conda_pin.glob("targets/*/lib/stubs/libnvidia-ml.so")
    for candidate in filter(Path.exists, candidates):
        return candidate
    raise Mismatch(f"{file} is neither in {driver} nor in {toolkit}")


@on_host
def exports(path: Path) -> set[str]:
    """Read as a file. Loading a driver that is not the machine's own is not safe."""
    if path.suffix in _LISTINGS:
        tool, option, pattern = _LISTINGS[path.suffix]
        listing = subprocess.run([binary_tool(tool), option, path], capture_output=True, text=True, check=True).stdout
        return set(re.findall(pattern, listing, re.MULTILINE))
    with path.open("rb") as stream:
        table = ELFFile(stream).get_section_by_name(".dynsym")
        return {symbol.name for symbol in table.iter_symbols() if symbol["st_shndx"] != "SHN_UNDEF"}


def check(subject: Subject, asked: Mapping[str, Result], library: Path | None, conda_pin: Path, result: Result) -> None:
    """`asked` holds the outcome of the calls in each stream mode."""
    elsewhere, wanted = _other_platforms(), set()
    for mode, calls in asked.items():
        for function in dict.fromkeys(call.function.name for call in subject.plan.twins if call.function.symbol):
            symbol = subject.facts.symbols[function][MODES.index(mode)]
            for caller, found in (calls.asked.get(function) or {function: None}).items():
                with result.checking(f"cuda.bindings.{caller}{mode}"):
                    expect("the symbol", found, symbol)
                wanted.add(found or symbol)
    if library is None:
        result.notes.append(f"no package has {subject.library.name}'s library, so its symbols were not looked up")
        return
    exported = exports(library)
    if newer := _newer_than_library(subject, wanted - exported, conda_pin):
        result.notes.append(
            f"{len(newer)} symbols are newer than the pinned {library.name}, so they were not looked up"
        )
        wanted -= newer
    result.counts["symbols"] += len(wanted)
    for symbol in sorted(wanted - exported):
        if symbol in elsewhere:
            result.notes.append(f"{symbol} is not in {library.name}: {elsewhere[symbol]}")
        else:
            result.faults.append(f"{symbol}: {library.resolve().name} does not export it")
    if "stubs" in library.parts or library.suffix == ".lib":
        result.notes.append(f"{library.name} is the toolkit's stub, as no package has the real one")


def _newer_than_library(subject: Subject, symbols: set[str], conda_pin: Path) -> set[str]:
    """The driver and NVML's stub are of the conda pin's age, whichever headers the bindings were built from.

    Any other library is of its toolkit's age, and lacks what only a shim declares.
    """
    if subject.library.shared_library in _OF_THE_DRIVER and environment.target_platform() == "linux-64":
        pinned = [path for name in subject.library.all_headers for path in conda_pin.glob(f"targets/*/include/{name}")]
    else:
        own = dataclasses.replace(headers.toolkit(), newer=None).headers([subject.library])
        pinned = [path for path in own if "shims" not in path.parts[-3:]]
    words = {word for path in pinned for word in re.findall(r"\w+", path.read_text(errors="replace"))}
    return {symbol for symbol in symbols if words and re.sub(r"_pt(sz|ds)$", "", symbol) not in words}


def _other_platforms() -> dict[str, str]:
    text = (Path(__file__).parents[1] / "other_platforms.toml").read_text(encoding="utf-8-sig")
    entries: Sequence[dict] = tomllib.loads(text)["absent"]
    here = environment.target_platform()
    entries = [entry for entry in entries if here in entry.get("platforms", [here])]
    return {symbol: entry["reason"] for entry in entries for symbol in entry["symbols"]}
