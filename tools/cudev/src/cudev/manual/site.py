"""Gathering the pages and running MkDocs, which checks every internal link and anchor.

The pages keep their places in the repository, so a link that works in a checkout works on the site.
"""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from cudev.base import console, files, process
from cudev.base.errors import FailedError, UsageError
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.manual import api_pages
from cudev.project.registry import Line, Package
from cudev.workspace.environments import Workspace

CONFIGURATION = "docs/mkdocs.yml"
_BACK = 'These are the modules that differ by major. <a href="../../index.html">The manual</a> has the rest.'
_RELATIVE_LINK = re.compile(r"\]\((?!\w+:|/|#)([^)#\s]+)")
_SECTION = re.compile(r"(?ms)^### ([^\n]+)(.*?)(?=^#|\Z)")

type Navigation = list[str | dict[str, "str | Navigation"]]


def build_site(workspace: Workspace, commands_page: str, *, pinned: bool = False) -> Path:
    repository = workspace.repository
    if not (repository.root / CONFIGURATION).is_file():
        raise UsageError(f"there is no {CONFIGURATION}.", "Restore it from git.")
    directory = repository.build_dir / "docs"
    source, site = directory / "source", directory / "site"
    with files.locked(repository.lock_path("docs"), "another build of the manual"):
        files.remove_tree(source)
        files.write_text(source / "reference/commands.md", commands_page)
        home, *pages = copy_pages(repository.root, source)
        lines = repository.registry.lines if pinned else repository.registry.all_lines
        *older, newest = {line.major: line for line in lines}.values()
        others: Navigation = [_build_older(workspace, line, directory, source) for line in reversed(older)]
        api, plugin = _write_api(workspace, newest, repository.registry.packages, source)
        reference: Navigation = ["reference/commands.md", *api, *others]
        navigation: Navigation = [{"Home": home}, *by_reader(repository.root, pages), {"Reference": reference}]
        with console.step("Building the manual"):
            _mkdocs(workspace, source, site, navigation, plugin)
    return site


def copy_pages(root: Path, source: Path) -> list[str]:
    """Copy the README, docs/ and whatever they link to. Returns the pages, in the order of the README's table."""
    readme = root / "README.md"
    table = _tables(files.read_text(readme))
    pages = [readme, *_linked(root, readme, table), *sorted(root.glob("docs/**/*.md")), *sorted(root.glob("*.md"))]
    pages = [page for page in dict.fromkeys(pages) if page.suffix == ".md"]
    waiting = list(pages)
    while waiting:
        path = waiting.pop()
        copy = source / path.relative_to(root)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
            waiting += _linked(root, path, files.read_text(path)) if path.suffix == ".md" else []
    return [str(page.relative_to(root)) for page in pages]


def by_reader(root: Path, pages: list[str]) -> Navigation:
    """Each `###` heading of the README is a section, with the pages that its table lists. The others come first."""
    readme, rest = root / "README.md", list(pages)
    sections: Navigation = []
    for title, text in _SECTION.findall(files.read_text(readme)):
        listed = dict.fromkeys(str(page.relative_to(root)) for page in _linked(root, readme, _tables(text)))
        if own := [page for page in listed if page in rest]:
            sections.append({title.strip(): [*own]})
            rest = [page for page in rest if page not in own]
    return [*rest, *sections]


def _tables(text: str) -> str:
    return "\n".join(line for line in text.splitlines() if line.startswith("|"))


def _linked(root: Path, page: Path, text: str) -> list[Path]:
    targets = ((page.parent / unquote(link)).resolve() for link in _RELATIVE_LINK.findall(text))
    return [target for target in targets if target.is_relative_to(root) and target.is_file()]


def _build_older(workspace: Workspace, line: Line, directory: Path, manual: Path) -> dict[str, str | Navigation]:
    """Every major has modules of the same names, so an older one gets a site and a search of its own in the manual."""
    title, folder = f"CUDA {line.toolkit}", f"reference/cu{line.major}"
    files.remove_tree(source := directory / f"source-{line.major}")
    packages = [package for package in workspace.repository.registry.packages if package.has_line_roots]
    api, plugin = _write_api(workspace, line, packages, source)
    pages = sorted(str(page.relative_to(source)) for page in source.rglob("*.md"))
    files.write_text(source / "index.md", f"# {title}\n\n{_BACK}\n\n{api_pages.module_list(pages)}")
    with console.step(f"Building the reference for {title}"):
        _mkdocs(workspace, source, manual / folder, ["index.md", *api], plugin)
    return {f"{', '.join(each.distribution for each in packages)} for {title}": f"{folder}/index.html"}


def _write_api(
    workspace: Workspace, line: Line, packages: Sequence[Package], source: Path
) -> tuple[Navigation, dict[str, object]]:
    """Returns the pages, and the settings that mkdocstrings needs for them."""
    configuration = Configuration.prepare(workspace, line)
    builder.build(configuration, workspace.repository.registry.with_dependencies(each.name for each in packages))
    inventories = [api_pages.take_inventory(configuration, package) for package in packages]
    navigation: Navigation = []
    for package, inventory in zip(packages, inventories, strict=True):
        title = f"{package.distribution} for CUDA {line.toolkit}" if package.has_line_roots else package.distribution
        pages: Navigation = []
        for module, exports in inventory.modules.items():
            pages.append(page := f"reference/{package.name}/{module}.md")
            files.write_text(source / page, api_pages.module_page(module, exports, f"From {title}."))
        navigation += [{title: pages}] if pages else []
    return navigation, api_pages.plugin(configuration.site, inventories, source.parent)


def _mkdocs(workspace: Workspace, source: Path, site: Path, navigation: Navigation, plugin: dict[str, object]) -> None:
    settings = {
        "INHERIT": str(workspace.repository.root / CONFIGURATION),
        "docs_dir": str(source),
        "site_dir": str(site),
        "nav": navigation,
        "plugins": {"mkdocstrings": plugin},
    }
    for style in workspace.repository.root.glob("docs/*.css"):
        shutil.copyfile(style, source / style.name)
    files.write_text(path := source.parent / "mkdocs.yml", json.dumps(settings, ensure_ascii=False))
    env = workspace.environment("docs").variables() | {"NO_MKDOCS_2_WARNING": "1", "NO_COLOR": "1"}
    result = process.capture(["mkdocs", "build", "--strict", "--config-file", path], cwd=path.parent, env=env)
    if result.status != 0:
        complaints = re.findall(r"(?m)^(?:WARNING|ERROR)\s+-\s+(.*)", result.stderr) or [result.stderr.strip()]
        listing = "".join(f"\n  {complaint}" for complaint in complaints)
        raise FailedError(f"the manual has problems:{listing}", "Correct those pages, then run `pixi run docs` again.")
