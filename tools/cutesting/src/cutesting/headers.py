"""The model of the toolkit's headers, and the C layout that follows from it."""

import ctypes
import functools
import pickle
from pathlib import Path

import cubindgen
from cubindgen.generate import bind
from cubindgen.headers.model import Api, Array, CType, EnumRef, Number, Pointer, RecordRef, Void
from cubindgen.headers.toolkit import Toolkit
from cubindgen.libraries import Library, load_libraries
from cubindgen.plan.model import Module
from cubindgen.rules.overrides import Overrides
from cubindgen.rules.reviewed import snapshots
from cutesting import environment, native
from cutesting.host import is_emulated, on_host


def toolkit() -> Toolkit:
    return Toolkit(
        environment.toolkit_root(),
        environment.COMMON / "shims",
        native.COMPILER,
        platform=environment.target_platform(),
    )


def library_names() -> list[str]:
    """Those that the toolkit under test gets bindings for."""
    return list(toolkit().libraries(environment.COMMON))


def library(name: str) -> Library:
    return load_libraries(environment.COMMON, environment.target_platform())[name]


@functools.cache
@on_host
def api(name: str) -> Api:
    """Parsing takes longer than most tests. The cache belongs to one build, and so to one toolkit."""
    parser, shims = Path(cubindgen.__file__).parent / "headers", environment.COMMON / "shims"
    sources = [path.read_bytes() for path in (*sorted(parser.rglob("*.py")), *sorted(shims.rglob("*.h")))]
    described = (environment.COMMON / "libraries.toml").read_bytes()

    def fill(directory: Path) -> None:
        (directory / "api.pickle").write_bytes(pickle.dumps(toolkit().parse(library(name))))

    directory = native.cached(f"model-{name}", (toolkit().include_dirs, described, sources), fill)
    model: Api = pickle.loads((directory / "api.pickle").read_bytes())
    return model


def planned(name: str, root: Path) -> Module:
    """How the generator binds a library for the line whose directory is `root`."""
    # Under QEMU it would take ten seconds. A bundle has no host to ask, and plans by itself.
    return (on_host(_plan) if is_emulated() else _plan)(name, root)


def _plan(name: str, root: Path) -> Module:
    roots, shared = (environment.COMMON, root), library(name).shares_handles_with
    return bind(library(name), api(name), Overrides(library(name), roots), roots, api(shared) if shared else None)


def is_reviewed(name: str) -> bool:
    """Whether a committed snapshot was made from exactly these headers."""
    digests = api(name).header_hashes.values()
    texts = (path.read_text(encoding="utf-8") for path in snapshots(environment.COMMON, name))
    return any(all(digest in text for digest in digests) for text in texts)


def size_of(model: Api, ctype: CType) -> int:
    match model.resolve(ctype):
        case Number(size=size):
            return size
        case EnumRef():
            return ctypes.sizeof(ctypes.c_int)
        case Pointer():
            return ctypes.sizeof(ctypes.c_void_p)
        case RecordRef(name=name):
            return model.records[name].size
        case Array(of=item, length=length):
            return length * size_of(model, item)
        case Void():
            return 0
    raise TypeError(f"{ctype} has no size")


def is_handle(model: Api, ctype: CType) -> bool:
    """Whether this is a pointer to a struct whose members the headers hide."""
    pointer = model.resolve(ctype)
    target = model.resolve(pointer.to) if isinstance(pointer, Pointer) else None
    return isinstance(target, RecordRef) and model.records[target.name].members is None
