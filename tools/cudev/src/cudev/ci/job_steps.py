"""What CI's jobs do with wheels: make, store and fetch an artifact, and test a row of the matrix on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cudev.base import files, git
from cudev.base.errors import UnavailableError, UsageError, suggest
from cudev.base.report import Report
from cudev.build.configuration import lock_path
from cudev.ci import artifacts, bundled_rows, rows
from cudev.ci.artifacts import Artifact
from cudev.ci.jobs import can_test
from cudev.ci.matrix_file import MATRIX_PATH, load_matrix
from cudev.ci.stores import Store, open_store
from cudev.distribution.packager import build_distributions
from cudev.distribution.selection import select_platforms
from cudev.project import tags
from cudev.project.platforms import CROSS, HOST, PLATFORMS
from cudev.project.registry import REGISTRY_PATH, Target
from cudev.project.repository import Repository
from cudev.testing import report
from cudev.testing.runner import Runner
from cudev.workspace import emulators
from cudev.workspace.environments import Workspace


@dataclass(frozen=True)
class RunStore:
    """Where a run keeps its wheels. With `commit`, they are read from that commit's push run."""

    location: str
    workflow: str
    run: str
    commit: str = ""

    def open(self) -> Store:
        return open_store(self.location, self.workflow)

    def fetch(self, wanted: Sequence[Artifact], into: Path) -> list[Path]:
        opened, run, commit = self.open(), self.run, ""
        if self.commit and wanted:
            commit = git.require_commit(wanted[0].repository.root, self.commit)
            run = artifacts.find_run(wanted[0].repository, opened, commit)
        return [path for artifact in wanted for path in artifact.fetch(opened, run, into, commit)]


def store(repo: Repository, targets: str, platform: str, directory: Path, kept: RunStore) -> Report:
    artifact = _one_artifact(repo, targets, platform)
    if not directory.is_dir():
        raise UsageError(f"{directory} is not a directory.", "Give --from the output of `cudev dist --format wheel`.")
    paths = artifact.check(directory, version=artifact.current_version())
    kept.open().upload(kept.run, artifact.name, directory)
    return _listing(paths, artifact=artifact.name)


def fetch(repo: Repository, targets: str, platform: str, out: Path, kept: RunStore) -> Report:
    return _listing(kept.fetch(_artifacts(repo, targets, platform), out))


def make(repo: Repository, targets: str, platform: str, baseline: str, kept: RunStore) -> Report:
    artifact = _one_artifact(repo, targets, platform)
    _require_built_here(repo, platform)
    workspace = Workspace(repo)
    opened = kept.open() if kept.location else None
    home = repo.build_dir / "artifacts"
    reused = bool(opened and baseline and artifact.reuse(opened, baseline, home))
    if not reused:
        files.remove_tree(home / artifact.name)
        build_distributions(
            workspace, artifact.targets, repo.registry.pythons, home / artifact.name, platforms=[platform]
        )
    paths = artifact.check(home / artifact.name)
    if opened:
        opened.upload(kept.run, artifact.name, home / artifact.name)
    return _listing(paths, artifact=artifact.name, reused=reused)


def run_row(repo: Repository, label: str, targets: str, tag: str, kept: RunStore, out: Path | None = None) -> Report:
    """With `out`, the row's bundle is written there, and nothing runs."""
    registry, matrix = repo.registry, load_matrix(repo)
    known = {each.label: each for listed in matrix.rows.values() for each in listed}
    if label not in known:
        raise UsageError(f"{MATRIX_PATH} has no row '{label}'.", "\n  ".join(["Its rows are:", *known]))
    row = known[label]
    _require_built_here(repo, row.platform)
    if out and not row.is_bundled:
        raise UsageError(f"a {HOST} row runs where it is installed, and has no bundle.", "Leave out --bundle.")
    if row.is_bundled and not out:
        if row.gpu:
            raise UnavailableError("an emulator cannot reach a GPU.", "Take the row to its machine with --bundle DIR.")
        emulators.require(CROSS[row.platform])
    available = tags.parse_tag(registry, tag).targets if tag else registry.targets
    able = [target for target in available if can_test(row, target)]
    tested = _split(repo, targets) or able
    if not tested or not {*tested} <= {*able}:
        names = ", ".join(target.name for target in able) or "nothing"
        raise UsageError(f"the row '{label}' can test {names}.", "Choose other targets, or another row.")
    needed = [target for target in rows.needed_targets(registry, row, tested) if target in able]
    workspace = Workspace(repo)
    work = rows.directory(workspace, row)
    with files.locked(lock_path(repo, work), "another run of this row"):
        files.remove_tree(work / "wheels")
        if kept.location or kept.commit:
            wheels = kept.fetch(artifacts.holding(repo, needed, row.platform), work / "wheels")
        else:
            wheels = build_distributions(workspace, needed, [row.python], work / "wheels", platforms=[row.platform])
        if not row.is_bundled:
            results = rows.run(Runner(workspace), matrix, row, tested, wheels)
        else:
            bundle = bundled_rows.write(workspace, row, tested, wheels, out or work / "bundle")
            if out:
                return Report(vars(bundle), [f"{out}: on its machine, run: python run.py --no-gpu"])
            results = bundled_rows.emulate(workspace, row, bundle)
    return report.of_run(results, require_gpu=any(result.gpu for result in results))


def _require_built_here(repo: Repository, platform: str) -> None:
    if platform not in (able := (HOST, *repo.registry.cross_platforms)):
        remedy = f"Choose {' or '.join(able)}, or list it in a toolkit's 'platforms' in {REGISTRY_PATH}."
        raise UnavailableError(f"the workspace has no environments for {platform}.", remedy)


def _split(repo: Repository, targets: str) -> list[Target]:
    return [repo.registry.target(name) for name in targets.split("+") if name]


def _artifacts(repo: Repository, targets: str, platform: str) -> list[Artifact]:
    if platform not in PLATFORMS:
        raise UsageError(f"unknown platform '{platform}'.", suggest(platform, PLATFORMS))
    named = _split(repo, targets)
    if platform in repo.registry.cross_platforms and named:
        select_platforms(repo.registry, named, [platform])
    return artifacts.holding(repo, named, platform)


def _one_artifact(repo: Repository, targets: str, platform: str) -> Artifact:
    if len(found := _artifacts(repo, targets, platform)) != 1:
        raise UsageError(
            f"'{targets}' is not one artifact.", "Name targets that share a tag; `cudev matrix` lists them."
        )
    return found[0]


def _listing(paths: Sequence[Path], **fields: object) -> Report:
    return Report({**fields, "files": paths}, [str(path) for path in paths])
