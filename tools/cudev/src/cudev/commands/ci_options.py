"""Options that CI's commands share. Where a job's wheels are kept is given by variables, which a workstation lacks."""

from typing import Annotated

import typer

DEFAULT_WORKFLOW = "ci.yml"
DEFAULT_RUN = "local"

Base = Annotated[str, typer.Option(metavar="REF", help="The branch that the change is for.")]
Tag = Annotated[str, typer.Option("--tag", metavar="TAG", help="The tag that was pushed.")]
Store = Annotated[str, typer.Option(metavar="DIR|github", envvar="CUDEV_STORE", help="Where runs keep their wheels.")]
Workflow = Annotated[str, typer.Option(metavar="FILE", help="The workflow whose push runs are baselines.")]
Run = Annotated[str, typer.Option(metavar="ID", envvar="GITHUB_RUN_ID", help="The run that the wheels belong to.")]
Commit = Annotated[
    str, typer.Option(metavar="REF", envvar="CUDEV_COMMIT", help="Use the wheels of this commit's push run.")
]
Platform = Annotated[str, typer.Option(metavar="NAME", help="The wheels' platform.")]
Targets = Annotated[str, typer.Argument(metavar="TARGET+...", help="Such as bindings-13, or core-12+core-13.")]
