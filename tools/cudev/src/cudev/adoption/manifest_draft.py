"""The environments of a first pixi.toml, or those that an existing one lacks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cudev.adoption.registry_draft import Packages
from cudev.project.platforms import HOST
from cudev.workspace.pixi import OLDEST, TOOLKIT_PARTS

# Where conda-forge's name is not PyPI's.
_CONDA_NAMES = {"build": "python-build", "torch": "pytorch", "tables": "pytables", "msgpack": "msgpack-python"}
_CONDA_NAMES |= {"typing-extensions": "typing_extensions", "setuptools-scm": "setuptools_scm", "ml-dtypes": "ml_dtypes"}
_ON_EVERY_PYTHON = ("pip", "pytest")
_RUNTIME = ("cuda-cudart-dev", "cuda-nvrtc-dev")
_TO_COMPILE = ("c-compiler", "cxx-compiler", "cuda-driver-dev", "cuda-crt-dev_linux-64")
# The toolkit comes from conda.
_TOOLKIT_WHEELS = ("nvidia-", "cuda-toolkit")

type _Dependencies = dict[str, str]


@dataclass(frozen=True)
class Needs:
    packages: Packages
    toolkits: Mapping[int, str]
    # That of the lines' environments, and all that get wheels.
    python: str
    pythons: Sequence[str]

    def requirements(self, *fields: str) -> _Dependencies:
        """What the projects ask for on every line."""
        each = [self.on_line(major, *fields) for major in self.toolkits]
        return {name: spec for name, spec in each[0].items() if all(other.get(name) == spec for other in each)}

    def on_line(self, major: int, *fields: str) -> _Dependencies:
        projects = [on[major] for on in self.packages.values()]
        wanted = [need for project in projects for field in fields for need in getattr(project, field)]
        if "to_run" in fields:
            wanted += [need for project in projects for need in project.by_major.get(major, ())]
        return self._as_conda(wanted)

    def _as_conda(self, requirements: Iterable[Requirement]) -> _Dependencies:
        setting = {"python_version": self.python, "python_full_version": f"{self.python}.0", "extra": ""}
        specs: dict[str, set[str]] = {}
        for need in requirements:
            name = str(canonicalize_name(need.name))
            ours = name in self.packages or name.startswith(_TOOLKIT_WHEELS)
            if not ours and (need.marker is None or need.marker.evaluate(setting)):
                specs.setdefault(_CONDA_NAMES.get(name, name), set()).update(map(str, need.specifier))
        return {name: ",".join(sorted(parts)) or "*" for name, parts in sorted(specs.items())}


def draft(
    existing: str,
    name: str,
    channels: Sequence[str],
    needs: Needs,
    without: Collection[str],
    *,
    other_pythons: bool = False,
) -> str:
    """Whatever `existing` says stays as it is. `without` are packages that the channels lack."""
    document = tomlkit.parse(existing)
    if not {"workspace", "project"} & document.keys():
        oldest = f">={OLDEST[0]}.{OLDEST[1]}"
        document["workspace"] = {"name": name, "channels": [*channels], "platforms": [HOST], "requires-pixi": oldest}
    features, environments = _environments(needs)
    if other_pythons:
        features["cudev-test"] = needs.requirements("to_run", "to_test")
        for short in (_short(each) for each in needs.pythons if each != needs.python):
            environments[f"dev-{short}"] = {"features": [f"cudev-{short}", "cudev-wheel", "cudev-test"]}
    tasks = {f"test-{major}": f"cudev test --cuda {major}" for major in needs.toolkits}
    environments = {key: value for key, value in environments.items() if key not in document.get("environments", {})}
    used = {feature for environment in environments.values() for feature in environment["features"]}
    for key, command in tasks.items():
        document.setdefault("tasks", tomlkit.table()).setdefault(key, command)
    for key, dependencies in features.items():
        if key in used:
            kept = {package: spec for package, spec in dependencies.items() if package not in without}
            document.setdefault("feature", tomlkit.table(is_super_table=True)).setdefault(key, {"dependencies": kept})
    for key, environment in environments.items():
        inline = tomlkit.inline_table()
        inline.update(environment | {"no-default-feature": True})
        document.setdefault("environments", tomlkit.table())[key] = inline
    return tomlkit.dumps(document)


def _environments(needs: Needs) -> tuple[dict[str, _Dependencies], dict[str, dict[str, Any]]]:
    projects = [project for on in needs.packages.values() for project in on.values()]
    tools = [*_ON_EVERY_PYTHON, *_RUNTIME]
    tools += _TO_COMPILE if any(project.is_native or project.needs_cmake for project in projects) else ()
    tools += ["cmake", "ninja"] if any(project.needs_cmake for project in projects) else []
    tools += ["cuda-nvcc"] if any(project.needs_nvcc for project in projects) else []
    fields = ("to_build", "to_run", "to_test")
    common = needs.requirements(*fields)
    # Named after cudev, so that they meet none of an existing manifest's features.
    features = {f"cudev-{_short(python)}": _python(python) for python in dict.fromkeys([needs.python, *needs.pythons])}
    features["cudev-build"] = dict.fromkeys(tools, "*") | common
    features["cudev-wheel"] = dict.fromkeys(_ON_EVERY_PYTHON, "*") | needs.requirements("to_build")
    features["cudev-dist"] = {"auditwheel": "*", "patchelf": "*"}
    features["cudev-coverage"] = {"coverage": "*"}
    python = f"cudev-{_short(needs.python)}"
    environments: dict[str, dict[str, Any]] = {}
    for major, toolkit in needs.toolkits.items():
        line = f"cu{major}"
        own = {name: spec for name, spec in needs.on_line(major, *fields).items() if name not in common}
        features[line] = {"cuda-version": f"{toolkit.rpartition('.')[0]}.*", **own}
        features[f"{line}-full"] = dict.fromkeys(TOOLKIT_PARTS, f"=={toolkit}") | {"cuda-sanitizer-api": "*"}
        environments[line] = {"features": [python, "cudev-build", line], "solve-group": line}
        environments[f"{line}-full"] = {"features": [python, "cudev-build", line, f"{line}-full"], "solve-group": line}
    for each in needs.pythons:
        environments[f"wheel-{_short(each)}"] = {"features": [f"cudev-{_short(each)}", "cudev-wheel"]}
    environments |= {name: {"features": [python, f"cudev-{name}"]} for name in ("dist", "coverage")}
    return features, environments


def _short(python: str) -> str:
    return f"py{python.replace('.', '')}"


def _python(version: str) -> _Dependencies:
    # From 3.13 on, this keeps the solver from a free-threaded build.
    return {"python": f"{version}.*"} | ({"python-gil": "*"} if int(version.partition(".")[2]) >= 13 else {})
