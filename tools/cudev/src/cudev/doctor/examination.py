"""Everything that the doctor looks at, in one report."""

import shutil
import textwrap
from collections.abc import Iterator

from cudev.base.errors import CudevError
from cudev.base.report import Report
from cudev.doctor import checkout, driver, links, other_platforms, shadows
from cudev.doctor.diagnosis import Diagnosis, Level
from cudev.project.repository import Repository
from cudev.workspace.cross import CrossWorkspace
from cudev.workspace.environments import Workspace

_EXAMINATIONS = {
    "system": checkout.machine,
    "pixi": checkout.pixi_version,
    "git": checkout.clone,
    "pins": checkout.environments_and_builds,
    "platforms": other_platforms.examine,
    "shadowing": shadows.shadows,
    "link": links.links,
    "driver": driver.driver,
}


def examine(repo: Repository, *, repair: bool = False) -> Report:
    repaired = [*_repair(Workspace(repo)), *_repair(CrossWorkspace(repo))] if repair else []
    if repair:
        # Python fails on a truncated .pyc, and does not write it again.
        for bytecode in repo.state_dir.glob("pycache*"):
            shutil.rmtree(bytecode, ignore_errors=True)
    found = [diagnosis.for_sharing() for diagnosis in _diagnoses(repo)]
    problems = sum(each.level == Level.PROBLEM for each in found)
    width = max(len(each.topic) for each in found)
    text = [f"Installed again: {', '.join(repaired) or 'nothing, as no environment is damaged'}."] if repair else []
    for each in found:
        heading = f"{each.level:8}{each.topic:{width}}  "
        detail = each.detail + (f"\n-> {each.remedy}" if each.remedy else "")
        text.append(heading + textwrap.indent(detail, " " * len(heading)).lstrip())
    text.append(f"Problems: {problems}. Warnings: {sum(each.level == Level.WARNING for each in found)}.")
    return Report({"findings": found, "problems": problems, "repaired": repaired}, text, status=1 if problems else 0)


def _repair(workspace: Workspace) -> list[str]:
    return [name for name in workspace.names() if workspace.repair(name)]


def _diagnoses(repo: Repository) -> Iterator[Diagnosis]:
    """What stops another command is one more finding here, reported once."""
    causes = set()
    for topic, examination in _EXAMINATIONS.items():
        try:
            yield from examination(repo)
        except CudevError as error:
            if error.cause not in causes:
                causes.add(error.cause)
                yield Diagnosis(topic, Level.PROBLEM, error.cause, error.remedy)
        except OSError as error:
            yield Diagnosis(
                topic, Level.PROBLEM, str(error), "Check the path, its permissions and the free disk space."
            )
