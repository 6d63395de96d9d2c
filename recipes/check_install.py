"""Shows that the installed packages are this repository's, and that they compile a kernel. It needs no GPU.

    python check_install.py MAJOR DISTRIBUTION[==VERSION]...

The recipes' tests and `cudev release rehearse` run it.
"""

import importlib
import sys
from importlib import metadata
from pathlib import Path

KERNEL = 'extern "C" __global__ void scale(float *x) { x[threadIdx.x] *= 2; }'
ARCH = "sm_80"
# What an installation must bring. The driver's own libraries come with the machine.
LIBRARIES = ("cudart", "nvrtc", "nvJitLink", "nvvm", "nvfatbin", *(["cufile"] if sys.platform == "linux" else []))


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(f"check_install.py: error: {failure}")


def check_origin(name: str, version: str) -> None:
    """An installer may silently take NVIDIA's package of the same name, which lacks this classifier."""
    found = metadata.distribution(name)
    classifiers = found.metadata.get_all("Classifier") or []
    require("Private :: Do Not Upload" in classifiers, f"{name} {found.version} is not this repository's.")
    require(version in ("", found.version), f"{name} is {found.version}, and not {version}.")
    if name != "cuda-python":
        module = importlib.import_module(name.replace("-", "."))
        require(is_installed(module.__file__), f"{name} was imported from {module.__file__}.")
        require(module.__version__ == found.version, f"{name} {found.version} calls itself {module.__version__}.")


def is_installed(path: str | None) -> bool:
    return Path(path or "/").resolve().is_relative_to(Path(sys.prefix).resolve())


def check_libraries() -> None:
    from cuda.bindings import _platform
    from cuda.pathfinder import load_nvidia_dynamic_lib

    for name in LIBRARIES:
        _platform.load_undeclared_needs(name)
        path = load_nvidia_dynamic_lib(name).abs_path
        require(is_installed(path), f"{name} was loaded from {path}, outside this environment.")


def compile_with_bindings(major: int) -> bytes:
    from cuda.bindings import nvrtc

    _, found, _ = nvrtc.nvrtcVersion()
    require(found == major, f"NVRTC is that of CUDA {found}, and not {major}.")
    _, program = nvrtc.nvrtcCreateProgram(KERNEL.encode(), b"scale.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, 1, [f"--gpu-architecture={ARCH}".encode()])
    require(status == nvrtc.nvrtcResult.NVRTC_SUCCESS, f"NVRTC returned {status!r}.")
    _, size = nvrtc.nvrtcGetCUBINSize(program)
    cubin = bytearray(size)
    nvrtc.nvrtcGetCUBIN(program, cubin)
    return bytes(cubin)


def compile_with_core() -> bytes:
    from cuda.core import Program, ProgramOptions

    return bytes(Program(KERNEL, "c++", ProgramOptions(arch=ARCH)).compile("cubin").code)


def main(major: str, *distributions: str) -> None:
    versions = dict(text.partition("==")[::2] for text in distributions)
    for name, version in versions.items():
        check_origin(name, version)
    check_libraries()
    for cubin in (compile_with_bindings(int(major)), *([compile_with_core()] if "cuda-core" in versions else [])):
        require(cubin.startswith(b"\x7fELF") and b"scale" in cubin, "the compiler's output is not the kernel's cubin.")
    print(f"Compiled a kernel for CUDA {major} with {', '.join(distributions)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
