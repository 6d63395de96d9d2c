"""Running another platform's Python on this host. Its launcher is a script that takes Python's own arguments."""

import os
import shlex
import shutil
from pathlib import Path

from cudev.base import console, files, process
from cudev.base.errors import FailedError, UnavailableError
from cudev.project.platforms import Platform
from cudev.project.repository import Repository
from cudev.workspace import suite_tools
from cudev.workspace.cross import Cross
from cudev.workspace.environments import Environment
from cudev.workspace.unpacked import UnpackedWheels

INSTALL_WINE = "Install the system's package wine. On Debian and Ubuntu: `sudo apt-get install wine wine64`."
_NEVER_IMPORTED = r"/(python3[^/]*|numpy(/\w+)?|pygments)/(tests?|idlelib|tkinter|turtledemo|lib2to3|f2py|lexers)/"
_WINE_START = Path(__file__).with_name("wine_start.py")
_WINE_LAUNCHER = Path(__file__).with_name("wine_launcher.sh")
_WINE_PROGRAMS = ("wine", "wineserver")
# numpy needs the C runtime that comes with Python. The rest would open windows, or write to the user's desktop.
_WINE_OVERRIDES = "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe="


def missing_programs(platform: Platform) -> list[str]:
    """Those that the system must supply."""
    return [name for name in _WINE_PROGRAMS if platform.is_windows and shutil.which(name) is None]


def require(platform: Platform) -> None:
    if missing := missing_programs(platform):
        raise UnavailableError(
            f"programs for {platform.name} run under Wine, and `{missing[0]}` is not on PATH.",
            INSTALL_WINE,
        )


def wine_prefix(repository: Repository) -> Path:
    return repository.build_dir / "wine"


def launcher(cross: Cross, host: Environment) -> Path:
    """Install whatever that Python needs in order to run tests. `host` has the pip that downloads it.

    The launcher's directory serves as an entry of PATH. It is inside the prefix, so that Python, which takes the
    launcher for `sys.executable`, finds its library.
    """
    require(cross.platform)
    packages, directory = cross.prefix / cross.layout.site_packages, cross.prefix / "emulated"
    tools = suite_tools.of(cross.repository, cross.platform, cross.python)
    start = [os.path.relpath(tools.install(host), packages)] if tools.pins else []
    _compile_modules(cross, host, tools)
    if cross.platform.is_windows:
        _boot_wine(cross.repository)
        _write(packages / "_cudev_wine_start.py", _WINE_START.read_text())
        start.append("import _cudev_wine_start")
    _write(packages / "cudev.pth", "".join(f"{line}\n" for line in start))
    python = _write(directory / "python", _under_wine(cross) if cross.platform.is_windows else _under_qemu(cross))
    for name in ("python3", f"python{cross.python}"):
        files.point_link(directory / name, python)
    _write(directory / "pytest", f'#!/bin/sh\nexec {shlex.quote(str(python))} -m pytest "$@"\n')
    return python


def stop_wine(repository: Repository) -> None:
    """End this checkout's server, which would write to its prefix once more as it goes."""
    if wine_prefix(repository).is_dir() and shutil.which("wineserver"):
        for flag in ("--kill", "--wait"):
            process.capture(["wineserver", flag], cwd=repository.root, env={**os.environ, **_wine(repository)})


def host_can_compile(cross: Cross, host: Environment) -> bool:
    """Whether this host's Python writes the bytecode that the platform's would. Wine is fast enough by itself."""
    is_same_python = host.python.resolve().name.removesuffix("t") == f"python{cross.python.removesuffix('t')}"
    return cross.platform.emulator == "qemu" and is_same_python


def _compile_modules(cross: Cross, host: Environment, tools: UnpackedWheels) -> None:
    """Bytecode is the same on every processor, and QEMU takes minutes to compile what pytest and numpy import."""
    stamp = Path(host.activation["PYTHONPYCACHEPREFIX"], *cross.prefix.parts[1:], "compiled.json")
    state = {"pins": [cross.digest, tools.pins]}
    if host_can_compile(cross, host) and files.read_stamp(stamp) != state:
        library = (cross.prefix / cross.layout.site_packages).parent
        command = [str(host.python), "-P", "-m", "compileall", "-qq", "-j0", f"-x{_NEVER_IMPORTED}"]
        with console.step(f"Compiling the modules of {cross.platform.name}'s Python"):
            process.capture([*command, library, tools.root], cwd=cross.prefix, env=host.variables())
        files.write_stamp(stamp, state)


def _write(path: Path, text: str) -> Path:
    if files.read_text(path) != text or not os.access(path, os.X_OK):
        files.write_text(path, text)
        path.chmod(0o755)
    return path


def _under_qemu(cross: Cross) -> str:
    qemu = cross.tools / "bin" / f"qemu-execve-{cross.platform.machine}"
    sysroot = cross.tools / cross.platform.triple / "sysroot"
    # A real system has these, and NVIDIA's libraries count on it.
    for name in ("libstdc++.so.6", "libgcc_s.so.1"):
        for library in cross.tools.glob(f"lib/gcc/{cross.platform.triple}/*/{name}"):
            files.point_link(sysroot / "lib64" / name, library)
    # The default model has pointer authentication and SVE, which are slow to emulate.
    command = [qemu, "-cpu", "neoverse-n1", "-L", sysroot]
    command += ["-0", cross.prefix / "emulated/python", cross.prefix / cross.layout.executable]
    return f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n'


def _wine(repository: Repository) -> dict[str, str]:
    settings = {"WINEPREFIX": str(wine_prefix(repository)), "WINEARCH": "win64", "WINEDLLOVERRIDES": _WINE_OVERRIDES}
    # Wine reads file names in the locale's encoding.
    return {**settings, "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8", "DISPLAY": "", "WAYLAND_DISPLAY": ""}


def _under_wine(cross: Cross) -> str:
    settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in _wine(cross.repository).items())
    python = shlex.quote(str(cross.prefix / cross.layout.executable))
    return f"#!/usr/bin/env bash\nexport {settings}\npython={python}\n{files.read_text(_WINE_LAUNCHER)}"


def _boot_wine(repository: Repository) -> None:
    prefix = wine_prefix(repository)
    if (stamp := prefix / "cudev-booted").exists():
        return
    with files.locked(repository.lock_path("wine"), "another start of Wine"):
        if stamp.exists():
            return
        stop_wine(repository)
        files.remove_tree(prefix)
        prefix.mkdir(parents=True)
        log, env = prefix / "boot.log", {**os.environ, **_wine(repository)}
        with console.step("Preparing Wine"):
            # Wine 8 claims to be Windows 7, on which Python refuses to start.
            for command in (["wine", "winecfg", "-v", "win10"], ["wineserver", "--wait"]):
                if process.limited(command, cwd=prefix, env=env, log=log, seconds=600) != 0:
                    raise FailedError(
                        f"Wine could not prepare {prefix}: {files.read_text(log).strip() or 'it gave no reason'}",
                        "Check that the 64-bit Wine is installed (`wine64` on Debian), and the free disk space.",
                    )
        stamp.touch()
