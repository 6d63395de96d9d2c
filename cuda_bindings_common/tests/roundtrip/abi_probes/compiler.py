"""What the C compiler says of a library's headers, read from its debug information. The generator has no part in it."""

import hashlib
import pickle
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

from cutesting import environment, headers, native
from cutesting.host import on_host

_PROBE = "probe_"
_PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"
_KEYWORDS = {"DW_TAG_structure_type": "struct", "DW_TAG_union_type": "union", "DW_TAG_enumeration_type": "enum"}
# DWARF's DW_ATE_* codes.
_BOOLEAN, _FLOAT, _SIGNED = 2, 4, (5, 6)


@dataclass(eq=False)
class Type:
    # void, bool, integer, float, enum, pointer, array, record or function.
    kind: str
    size: int = 0
    signed: bool = False
    name: str = ""
    # What it points at, holds or returns.
    target: "Type | None" = None
    # A record's members, or a function's parameters.
    members: list["Member"] = field(default_factory=list)
    values: dict[str, int] = field(default_factory=dict)

    @property
    def is_chars(self) -> bool:
        return self.target is not None and self.target.name in ("char", "unsigned char")


@dataclass
class Member:
    name: str
    type: Type
    offset_bits: int = 0
    # Of a bit field only.
    bits: int = 0


@dataclass
class Facts:
    # Every tag and typedef in sight.
    types: dict[str, Type]
    # The structs, unions and enums of the library's own headers, each with all its names.
    own: list[tuple[list[str], Type]]
    alignments: dict[str, int]
    functions: dict[str, Type]
    # What each function's name becomes, without and with the per-thread default stream.
    symbols: dict[str, tuple[str, str]]


@on_host
def facts(library: str, functions: Sequence[str]) -> Facts:
    source = headers.library(library).includes
    source += "".join(f"__typeof__(&{name}) {_PROBE}{name};\n" for name in functions)
    expanded = [_compile(f"{source}@ {' '.join(functions)}", "-E", "-P", *mode) for mode in ((), (_PER_THREAD,))]
    key = hashlib.sha256(b"".join([*expanded, Path(__file__).read_bytes()])).hexdigest()[:16]
    cached = environment.cache() / f"compiler-{library}-{key}.pickle"
    if not cached.exists():
        names = [text.rpartition(b"@")[2].decode().split() for text in expanded]
        # Where the per-thread name is an inline function, it calls the ordinary symbol.
        inline = set(re.findall(r"static inline \w+ (\w+)\(", expanded[1].decode()))
        names[1] = [legacy if name in inline else name for legacy, name in zip(*names, strict=True)]
        found = _ask(library, source, dict(zip(functions, zip(*names, strict=True), strict=True)))
        with tempfile.NamedTemporaryFile(dir=cached.parent, delete=False) as file:
            pickle.dump(found, file)
        Path(file.name).replace(cached)
    return pickle.loads(cached.read_bytes())


def binary_tool(name: str) -> str:
    """One of the binutils that come with a cross compiler."""
    return native.COMPILER.removesuffix("gcc") + name


def _compile(source: str, *flags: str, output: str = "-") -> bytes:
    includes = [f"-I{directory}" for directory in headers.toolkit().include_dirs]
    command = [native.COMPILER, "-w", "-xc", "-", *includes, *flags, "-o", output]
    return subprocess.run(command, input=source.encode(), stdout=subprocess.PIPE, check=True).stdout


def _ask(library: str, source: str, symbols: dict[str, tuple[str, str]]) -> Facts:
    with tempfile.NamedTemporaryFile(suffix=".probe") as file:
        # Linked, so that the debug information needs no relocating.
        flags = ("-gdwarf-5", "-fno-eliminate-unused-debug-types", "-shared", "-fPIC", "-nostdlib")
        _compile(source, *flags, output=file.name)
        if environment.is_windows():
            subprocess.run([binary_tool("objcopy"), "-O", "elf64-x86-64", file.name], check=True)
        with open(file.name, "rb") as stream:
            reader = _Reader(ELFFile(stream), headers.library(library).all_headers)
    spellings = {name: reader.spellings[name] for names, ctype in reader.own() if ctype.members for name in names}
    questions = "".join(f"const int {_PROBE}{name} = _Alignof({spelling});\n" for name, spelling in spellings.items())
    assembly = _compile(headers.library(library).includes + questions, "-S").decode()
    alignments = {name: int(value) for name, value in re.findall(rf"^{_PROBE}(\w+):\s+\.\w+\s+(\d+)", assembly, re.M)}
    return Facts(reader.types, list(reader.own()), alignments, reader.functions, symbols)


class _Reader:
    def __init__(self, elf: ELFFile, own_headers: Sequence[str]) -> None:
        self.types: dict[str, Type] = {}
        self.functions: dict[str, Type] = {}
        self.spellings: dict[str, str] = {}
        self._made: dict[int, Type] = {}
        self._origins: dict[Type, DIE] = {}
        self._own: dict[Type, list[str]] = {}
        dwarf = elf.get_dwarf_info()
        unit = next(dwarf.iter_CUs())
        files = [Path(entry.name.decode()).name for entry in dwarf.line_program_for_CU(unit)["file_entry"]]
        for die in unit.get_top_DIE().iter_children():
            name = _name(die)
            if die.tag == "DW_TAG_variable" and name.startswith(_PROBE):
                self.functions[name.removeprefix(_PROBE)] = self._type_of(die).target
            elif name and (die.tag in _KEYWORDS or die.tag == "DW_TAG_typedef"):
                ctype = self.types[name] = self._type(die)
                self.spellings[name] = f"{_KEYWORDS.get(die.tag, '')} {name}"
                if ctype.kind in ("record", "enum") and files[_value(self._origins[ctype], "decl_file")] in own_headers:
                    self._own.setdefault(ctype, []).append(name)

    def own(self) -> Iterator[tuple[list[str], Type]]:
        return ((list(dict.fromkeys(names)), ctype) for ctype, names in self._own.items() if ctype.size)

    def _type_of(self, die: DIE) -> Type:
        return self._type(die.get_DIE_from_attribute("DW_AT_type")) if "DW_AT_type" in die.attributes else Type("void")

    def _type(self, die: DIE) -> Type:
        if die.tag in ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type"):
            return self._type_of(die)
        if die.offset not in self._made:
            # Known before it is filled in, because a member may point back at it.
            ctype = self._made[die.offset] = Type("", _value(die, "byte_size"), name=_name(die))
            self._origins[ctype] = die
            self._fill(ctype, die)
        return self._made[die.offset]

    def _fill(self, ctype: Type, die: DIE) -> None:
        encoding = _value(die, "encoding")
        ctype.signed = encoding in _SIGNED
        match die.tag.removeprefix("DW_TAG_"):
            case "base_type":
                ctype.kind = {_BOOLEAN: "bool", _FLOAT: "float"}.get(encoding, "integer")
            case "enumeration_type":
                ctype.kind = "enum"
                ctype.values = {_name(child): _value(child, "const_value") for child in die.iter_children()}
            case "pointer_type":
                ctype.kind, ctype.target = "pointer", self._type_of(die)
            case "array_type":
                inner = self._type_of(die)
                for bound in reversed([_value(child, "upper_bound", -1) for child in die.iter_children()]):
                    inner = Type("array", inner.size * (bound + 1), target=inner)
                ctype.kind, ctype.size, ctype.target = "array", inner.size, inner.target
            case "subroutine_type":
                ctype.kind, ctype.target = "function", self._type_of(die)
                ctype.members = [Member("", self._type_of(child)) for child in die.iter_children()]
            case _:
                ctype.kind, ctype.members = "record", list(self._members(die))

    def _members(self, record: DIE) -> Iterator[Member]:
        for die in (child for child in record.iter_children() if child.tag == "DW_TAG_member"):
            offset = 8 * _value(die, "data_member_location") + _value(die, "data_bit_offset")
            if name := _name(die):
                yield Member(name, self._type_of(die), offset, _value(die, "bit_size"))
            else:
                inner = self._type_of(die).members
                yield from (Member(each.name, each.type, offset + each.offset_bits, each.bits) for each in inner)


def _value(die: DIE, attribute: str, default: int = 0) -> int:
    found = die.attributes.get(f"DW_AT_{attribute}")
    return default if found is None else found.value


def _name(die: DIE) -> str:
    return (_value(die, "name") or b"").decode()
