"""cudev's plugin in each suite's pytest. It runs on any registry Python, with its directory on the path."""

import importlib
import json
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--cudev-index", help="Write down every test that was found, selected or not, in this file.")
    parser.addoption("--cudev-imports", help="Write down the files that were imported in this file.")
    parser.addoption("--cudev-only", help="Run only the tests and collectors that this JSON file names.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Import each built package that has the name of a directory above the tests, as in `solver/tests`.

    pytest would otherwise register that directory under the name, and the tests would never see the build.
    """
    if not (site := os.environ.get("CUDEV_SITE")):
        return
    _put_first(site, [str(path) for path in early_config.getini("pythonpath")])
    root = early_config.rootpath
    paths = [Path(word.partition("::")[0]).absolute() for word in early_config.known_args_namespace.file_or_dir]
    parts = {part for path in paths if path.is_relative_to(root) for part in path.relative_to(root).parts}
    for name in sorted(parts):
        if name.isidentifier() and PathFinder.find_spec(name, [site]):
            # pytest also replaces a module that is no package.
            vars(importlib.import_module(name)).setdefault("__path__", [])


def _put_first(site: str, sources: list[str]) -> None:
    """With `pythonpath = ["src"]` in a project's settings, its tests would import the source and not the build."""
    for source in reversed(sources):
        if source in sys.path and site in sys.path[sys.path.index(source) + 1 :]:
            sys.path.remove(source)
            sys.path.insert(sys.path.index(site) + 1, source)


def pytest_configure(config: pytest.Config) -> None:
    if index := config.getoption("--cudev-index"):
        config.pluginmanager.register(_Indexer(Path(index)))
    if only := config.getoption("--cudev-only"):
        config.pluginmanager.register(_Only(Path(only)))


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    # Hypothesis's plugin would import it only to print an empty summary, which takes as long as starting pytest.
    if "hypothesis" not in sys.modules and session.config.pluginmanager.has_plugin("hypothesispytest"):
        session.config.pluginmanager.unregister(name="hypothesispytest")
    if path := session.config.getoption("--cudev-imports"):
        # Not by getattr, which would make a lazy module load.
        modules = [module for module in list(sys.modules.values()) if issubclass(type(module), ModuleType)]
        names = {str(object.__getattribute__(module, "__dict__").get("__file__")) for module in modules}
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(json.dumps({"files": sorted(map(_on_host, names))}), encoding="utf-8")


def _on_host(path: str) -> str:
    """Under Wine, the host's root is the drive Z."""
    return path.replace("\\", "/").removeprefix("Z:") if sys.platform == "win32" else path


class _Indexer:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._deselected: list[pytest.Item] = []
        self._collected = False

    def pytest_collection_modifyitems(self) -> None:
        # Not called when an argument names a test that does not exist.
        self._collected = True

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self._deselected += items

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if session.testsfailed or not self._collected:
            return
        try:
            # What -k looks at has no public name. Without an index, cudev just starts every suite.
            from _pytest.mark import KeywordMatcher

            tests = [
                {
                    "path": _on_host(str(item.path)),
                    "node": "".join(item.nodeid.partition("::")[1:]),
                    "keywords": "\n".join(KeywordMatcher.from_item(item)._names).lower(),
                    "marks": [mark.name for mark in item.iter_markers()],
                }
                for item in (*session.items, *self._deselected)
            ]
        except (ImportError, AttributeError):
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_text(json.dumps({"tests": tests}), encoding="utf-8")


class _Only:
    """pytest's own --lf runs everything when the failed tests have been renamed."""

    def __init__(self, path: Path) -> None:
        self._wanted = set(json.loads(path.read_text(encoding="utf-8")))

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        wanted = {item for item in items if any(node.nodeid in self._wanted for node in item.listchain())}
        config.hook.pytest_deselected(items=[item for item in items if item not in wanted])
        items[:] = [item for item in items if item in wanted]
