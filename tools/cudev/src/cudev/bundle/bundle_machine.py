"""Sets a bundle up on the machine that it was brought to, and finds out what that machine has.

It is copied into each bundle, so it may import only the standard library, of any supported Python. What it needs to
know of a platform is in the bundle's manifest.
"""

import contextlib
import hashlib
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path
from typing import Any

MANIFEST = "bundle.json"
FORMAT = 1
# The limits of cudev.base.archives, which does not travel with a bundle.
_MAX_UNPACKED_MIB, _MAX_FILES = 512, 100_000
FAILED, WRONG_USAGE, UNAVAILABLE = 1, 2, 3

# Runs in the suites' environment. The GPU is asked without the bindings, so that their faults cannot hide it.
_PROBE = """
import ctypes, importlib, json, sys
facts = {"imported": {name: importlib.import_module(name).__file__ for name in sys.argv[2:]}, "gpus": []}
try:
    cuda, count, version = ctypes.CDLL(sys.argv[1], winmode=0), ctypes.c_int(), ctypes.c_int()
except OSError:
    facts["no_gpu"] = "the NVIDIA driver's library is not installed"
else:
    cuda.cuDriverGetVersion(ctypes.byref(version))
    status, name = cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count)), ctypes.create_string_buffer(256)
    facts["gpus"] = [name.value.decode() for i in range(count.value) if cuda.cuDeviceGetName(name, 256, i) == 0]
    facts["driver_cuda"] = f"{version.value // 1000}.{version.value % 1000 // 10}"
    facts["no_gpu"] = f"the driver finds none (CUresult {status})"
    facts["simulated"] = hasattr(cuda, "simRead")
try:
    from cuda.bindings import nvrtc
    from cuda.pathfinder import load_nvidia_dynamic_lib
    facts["nvrtc"] = "{}.{}".format(*nvrtc.nvrtcVersion()[1:])
    facts["nvrtc_path"] = load_nvidia_dynamic_lib("nvrtc").abs_path
except RuntimeError:
    pass
print(json.dumps(facts))
"""


class StopError(Exception):
    def __init__(self, status: int, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}\n{remedy}")
        self.status = status
        self.fields = {"cause": cause, "remedy": remedy, "exit_status": status}


def read_manifest(bundle: Path) -> dict[str, Any]:
    again = "Copy the whole bundle again, or make a new one with `cudev gpu-bundle`."
    try:
        manifest: dict[str, Any] = json.loads((bundle / MANIFEST).read_text(encoding="utf-8-sig"))
        if manifest["version"] != FORMAT:
            raise StopError(WRONG_USAGE, f"{MANIFEST} has format {manifest['version']}, and not {FORMAT}.", again)
        for name, digest in manifest["files"].items():
            # Tests may be edited on the machine, to pursue a failure.
            intact = hashlib.sha256((bundle / name).read_bytes()).hexdigest() == digest
            if not intact and not name.endswith(".py"):
                raise StopError(WRONG_USAGE, f"{name} is damaged.", again)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise StopError(WRONG_USAGE, f"the bundle cannot be read: {error}.", again) from error
    return manifest


def check_python(manifest: dict[str, Any]) -> None:
    wanted = manifest["python"]
    version = "{}.{}{}".format(*sys.version_info[:2], "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else "")
    if version != wanted:
        remedy = f"Run it with Python {wanted}, or make a bundle with --python {version}."
        raise StopError(WRONG_USAGE, f"the wheels are for Python {wanted}, and this is {version}.", remedy)
    if (platform := manifest["platform"])["tag"] != re.sub("[-.]", "_", here := sysconfig.get_platform()):
        remedy = "Run it there, or make a bundle with this machine's --platform."
        raise StopError(WRONG_USAGE, f"the wheels are for {platform['name']}, and this is {here}.", remedy)
    has_tools = any(name.startswith("tools/") for name in manifest["files"])
    if missing := [name for name in ("pytest", "numpy") if not (has_tools or importlib.util.find_spec(name))]:
        raise StopError(UNAVAILABLE, f"{sys.executable} has no {' or '.join(missing)}.", "Use a Python that has.")


def unpack(bundle: Path, manifest: dict[str, Any], scratch: Path, *, preload: bool) -> None:
    shutil.copytree(bundle / "vendor", site := scratch / "site", copy_function=shutil.copyfile)
    for source, destination in (("wheels", site), ("tools", scratch / "tools")):
        for wheel in bundle.glob(f"{source}/*.whl"):
            _extract(wheel, destination)
    # As a regular package, ours hides all of NVIDIA's `cuda` namespace on this machine.
    (site / "cuda/__init__.py").touch()
    # Installed wheels and Python's own search path come before the bundle's, but a loaded library before them.
    if preload and (libraries := [str(bundle / name) for name in manifest["libraries"] if "_rdma" not in name]):
        (site / "sitecustomize.py").write_text(f"import ctypes\nfor path in {libraries!a}: ctypes.CDLL(path)\n")


def _extract(wheel: Path, destination: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        members = archive.infolist()
        if len(members) > _MAX_FILES or sum(member.file_size for member in members) > _MAX_UNPACKED_MIB << 20:
            cause = f"{wheel.name} unpacks past the limit of {_MAX_UNPACKED_MIB} MiB or {_MAX_FILES} files."
            raise StopError(WRONG_USAGE, cause, "Make the bundle again with `cudev gpu-bundle`.")
        archive.extractall(destination)


def _before(env: dict[str, str], variable: str, *entries: Path) -> dict[str, str]:
    return {variable: os.pathsep.join(str(entry) for entry in (*entries, env.get(variable)) if entry)}


def variables(bundle: Path, manifest: dict[str, Any], scratch: Path) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith(("CUDEV_", "PYTEST_"))}
    env |= _before(env, "PYTHONPATH", scratch / "site", *scratch.glob("tools"))
    if (bundle / "toolkit/include").is_dir():
        env |= {"CUDEV_CUDA_ROOT": str(bundle / "toolkit"), "CUDEV_PREBUILT": str(bundle / "prebuilt")}
    if manifest["libraries"] and "CUDEV_CUDA_ROOT" in env:
        env |= dict.fromkeys(("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"), env["CUDEV_CUDA_ROOT"])
    elif manifest["libraries"]:
        env |= _before(env, manifest["platform"]["search"], bundle / "toolkit")
    elif (nvcc := shutil.which("nvcc")) and not {"CUDA_HOME", "CUDA_PATH"} & env.keys():
        env["CUDA_HOME"] = str(Path(nvcc).resolve().parents[1])
    return env | {
        "CUDEV_CUDA_MAJOR": str(manifest["cuda"]),
        "CUDEV_SITE": str(scratch / "site"),
        "CUDEV_TEST_CACHE": str(scratch / "cache"),
        "CUDEV_EMULATOR": os.environ.get("CUDEV_EMULATOR", ""),
        "HYPOTHESIS_STORAGE_DIRECTORY": str(scratch / "hypothesis"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }


def simulator_variables(bundle: Path, manifest: dict[str, Any], env: dict[str, str]) -> dict[str, str]:
    """What to add to `env`."""
    library = bundle / "simulator" / manifest["platform"]["driver"]
    return _before(env, manifest["platform"]["search"], library.parent) | {"CUDEV_SIMULATOR": str(library)}


def survey(manifest: dict[str, Any], scratch: Path, env: dict[str, str], *, simulated: bool) -> dict[str, str]:
    """What the suites will run on. Stops if they could not mean anything here."""
    platform = manifest["platform"]
    command = [sys.executable, "-c", _PROBE, platform["driver"], *manifest["imports"]]
    probe = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, errors="replace")
    if probe.returncode != 0:
        reason = "".join(probe.stderr.splitlines()[-1:]) or f"status {probe.returncode}"
        raise StopError(FAILED, f"the bundle's packages do not load: {reason}", f"Their tag is {platform['needs']}.")
    facts = json.loads(probe.stdout.splitlines()[-1])
    for module, path in facts["imported"].items():
        if not Path(path).is_relative_to(scratch):
            raise StopError(FAILED, f"{module} came from {path}, not from the bundle.", "Try a virtual environment.")
    if not simulated and (facts.get("simulated") or not facts["gpus"]):
        reason = "the driver is the simulated one" if facts.get("simulated") else facts["no_gpu"]
        raise StopError(UNAVAILABLE, f"no GPU: {reason}.", "Run this where `nvidia-smi` works, or pass --simulated.")
    if facts.get("nvrtc", "").partition(".")[0] != str(manifest["cuda"]):
        raise StopError(
            UNAVAILABLE,
            f"the suites need NVRTC {manifest['cuda']}, and found {facts.get('nvrtc', 'none')}.",
            "Set CUDA_HOME to such a toolkit, or make the bundle with --with-toolkit.",
        )
    return {
        "gpu": ", ".join(facts["gpus"]),
        "driver": "simulated" if facts.get("simulated") else driver_release() if facts["gpus"] else "none",
        "platform": platform["name"],
        "emulator": env["CUDEV_EMULATOR"],
        **{name: str(facts.get(name, "")) for name in ("driver_cuda", "nvrtc", "nvrtc_path")},
        **{name: str(manifest[name]) for name in ("cuda", "toolkit", "python", "commit")},
    }


def driver_release() -> str:
    """From the name of the library's file, which containers have even where they lack /proc/driver."""
    code = "import ctypes; ctypes.CDLL('libcuda.so.1'); print(open('/proc/self/maps').read())"
    text = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    with contextlib.suppress(OSError):
        text += Path("/proc/driver/nvidia/version").read_text()
    with contextlib.suppress(OSError):
        text += subprocess.run(["nvidia-smi", "-q"], capture_output=True, text=True, errors="replace").stdout
    found = re.search(r"(?:libcuda\.so\.|NVRM version:.*? |Driver Version\s*: )(\d{3}\.\d+[\d.]*)", text)
    return found[1] if found else "unknown"


def control_variables(env: dict[str, str], scratch: Path, *, required: bool) -> dict[str, str] | None:
    """Those under which the suites run on the machine's own packages. None if it has none that work."""
    path = [entry for entry in env["PYTHONPATH"].split(os.pathsep) if entry != str(scratch / "site")]
    env = env | {"PYTHONPATH": os.pathsep.join(path)}
    code = "from cuda import bindings, core; print(bindings.__file__); print(core.__file__)"
    found = subprocess.run([sys.executable, "-c", code], cwd=scratch, env=env, capture_output=True, text=True)
    if found.returncode != 0 and required:
        reason = found.stderr.strip().rpartition("\n")[2] or f"status {found.returncode}"
        raise StopError(UNAVAILABLE, f"this Python's own cuda.core does not import: {reason}", "Leave out --control.")
    if found.returncode != 0:
        return None
    bindings, core = (str(Path(line).parents[2]) for line in found.stdout.splitlines()[-2:])
    return env | {"CUDEV_SITE": bindings, "CUDEV_PEER_BINDINGS": bindings, "CUDEV_PEER_CORE": core}
