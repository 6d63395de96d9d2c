"""The whole run: check the toolkit, plan every library, then write what changed."""

import json
from pathlib import Path

from cubindgen import emit, open_report
from cubindgen.errors import GeneratorError
from cubindgen.headers.model import Api
from cubindgen.headers.toolkit import Toolkit
from cubindgen.libraries import Library, load_libraries
from cubindgen.plan import plan
from cubindgen.plan.model import Module
from cubindgen.rules.overrides import Overrides
from cubindgen.rules.reviewed import Reviewed, snapshots
from cubindgen.toml_file import suggest


def generate(
    toolkit: Toolkit, common: Path, root: Path, toolkit_version: str = "", *, leave_out_open: bool = False
) -> dict[str, str]:
    """The text of every generated file, by its name. `root` is one CUDA line's directory.

    Open declarations are one error, unless `leave_out_open`.
    """
    if leave_out_open and not snapshots(root):
        raise GeneratorError(f"{root / 'api'} is missing, so every pointer would be left out. Restore it.")
    known, libraries = load_libraries(common), toolkit.libraries(common)
    toolkit.headers(libraries.values())
    for directory in (common, root):
        for path in directory.glob("overrides/*.toml"):
            if path.stem not in known:
                raise GeneratorError(f"{path} is named after no library. {suggest(path.stem, known)}")

    version = toolkit_version or "{}.{}".format(*toolkit.version())
    apis: dict[str, Api] = {}
    unused: set[str] = set()
    modules = []
    for name, library in libraries.items():
        overrides = Overrides(library, (common, root))
        apis[name] = toolkit.parse(library)
        modules.append(bind(library, apis[name], overrides, (common, root), apis.get(library.shares_handles_with)))
        unused |= {f"{path.parents[1].name}/overrides/{path.name}: {pattern}" for path, pattern in overrides.unused()}
    found = [entry for module in modules for entry in open_report.entries(module)]
    if found and not leave_out_open:
        lost = sorted({each.library for each in found if not (root / "api" / f"{each.library}.toml").exists()})
        hint = f" {root.name}/api has no snapshot of {', '.join(lost)}: if one was deleted, restore it." if lost else ""
        raise open_report.OpenDeclarationsError(found, version, hint)
    files = {name: text for module in modules for name, text in emit.files(module, version).items()}
    files[open_report.FILE] = open_report.as_json(found, version)
    # A common pattern may serve another line, so judging these is left to whoever sees all the lines.
    files["unused_overrides.json"] = json.dumps(sorted(unused), indent=1) + "\n"
    return files


def bind(library: Library, api: Api, overrides: Overrides, roots: tuple[Path, Path], shared: Api | None) -> Module:
    """One library as the build binds it. `roots` are the common directory and the line's."""
    reviewed = Reviewed(snapshots(roots[1], library.name))
    return emit.expressible(plan(library, api, overrides, roots, shared, reviewed))


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file is not recompiled, and an interrupted run leaves no half-written one."""
    if path.is_file() and path.read_text(encoding="utf-8") == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, encoding="utf-8", newline="\n")
    partial.replace(path)
