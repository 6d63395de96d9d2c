"""One module for each command. It exports `app`, a Typer that holds the command or its subcommands."""

COMMANDS = (
    "bootstrap",
    "build",
    "test",
    "run",
    "smoke",
    "verify",
    "dist",
    "lock",
    "clean",
    "backport",
    "reconcile",
    "bench",
)
