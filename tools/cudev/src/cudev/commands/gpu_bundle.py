from pathlib import Path
from typing import Annotated

import typer

from cudev.base.errors import UsageError
from cudev.base.report import Report
from cudev.bundle import writer
from cudev.commands.common import OneCuda, command
from cudev.distribution.selection import select_pythons
from cudev.project import platforms
from cudev.project.platforms import HOST
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace


@command("pixi run cudev gpu-bundle --cuda 13 --out bundle")
def gpu_bundle(
    repo: Repository,
    cuda: OneCuda,
    python: Annotated[str, typer.Option(metavar="VERSION", help="The GPU machine's Python.")] = "3.12",
    platform: Annotated[str, typer.Option(metavar="NAME", help="The GPU machine's platform.")] = HOST,
    with_toolkit: Annotated[
        bool, typer.Option("--with-toolkit", help="Bring the pinned toolkit libraries, at a larger size.")
    ] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where it goes. Default: build/gpu-bundle-N.")] = None,
) -> Report:
    """Write wheels, suites and a run script for a GPU machine with no network."""
    lines, pythons = (
        repo.registry.select_lines(cuda, platforms.named(platform).name),
        select_pythons(repo.registry, [python]),
    )
    if len(lines) > 1 or len(pythons) > 1:
        raise UsageError(
            "a bundle is for one CUDA major and one Python.",
            f"Name them, as in --cuda {lines[-1].major} --python {pythons[0]}.",
        )
    out = (out or repo.build_dir / f"gpu-bundle-{lines[0].name}{'' if platform == HOST else f'-{platform}'}").resolve()
    order = writer.order_for_gpu(repo.registry, lines[0], pythons[0], platform, with_toolkit=with_toolkit)
    bundle = writer.write(Workspace(repo), order, out)
    contents = f"{bundle.directory}: {bundle.size / writer.MEBIBYTE:.1f} MiB, with {', '.join(bundle.suites)}"
    next_step = f"Copy it to the GPU machine, and there run run.py with Python {pythons[0]}."
    return Report({"cuda": lines[0].major, "platform": platform, **vars(bundle)}, [contents, next_step])
