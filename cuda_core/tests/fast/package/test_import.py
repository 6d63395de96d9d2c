"""The choice of a half at import, and what importing must not need."""

import itertools
import shutil
from pathlib import Path

import cuda.core
import pytest
from cuda.core._floors import FLOORS

from cutesting import child, environment

PACKAGE = Path(cuda.core.__file__).parent
MAJOR = environment.major()
FLOOR = FLOORS[MAJOR]

IMPORT_WITH_VERSION = """
import sys
import cuda.bindings
cuda.bindings.__version__ = sys.argv[1]
try:
    import cuda.core
    print(cuda.core._launch._native.__file__)
except ImportError as error:
    print(error)
"""


@pytest.mark.parametrize("version", [FLOOR, f"{FLOOR}.post1", f"{FLOOR}+local", f"{MAJOR}.100.0.dev3"])
def test_bindings_from_the_floor_up_get_their_half(version):
    assert Path(child.fork(IMPORT_WITH_VERSION, version)).parents[1] == PACKAGE / f"cu{MAJOR}"


@pytest.mark.parametrize("version", [f"{MAJOR}.0.0.dev0", f"{FLOOR}rc1", f"{FLOOR}.dev0"])
def test_older_bindings_are_refused_with_what_to_install(version):
    message = child.fork(IMPORT_WITH_VERSION, version)
    assert f"cuda-bindings {version} is too old" in message
    assert f"Install 'cuda-bindings>={FLOOR},<{MAJOR + 1}'." in message


def test_prereleases_are_ordered_among_themselves():
    from cuda.core._halves import _parse

    ordered = ["13.2.0.dev9", "13.2.0a1", "13.2.0b1", "13.2.0rc1", "13.2.0rc2", "13.2.0rc10", "13.2", "13.2.1.dev0"]
    assert all(_parse(older) < _parse(newer) for older, newer in itertools.pairwise(ordered))


@pytest.mark.parametrize("version", ["11.8.7", "99.0.0", "unknown"])
def test_another_major_is_refused_with_what_to_install(version):
    message = child.fork(IMPORT_WITH_VERSION, version)
    assert f"not built for cuda-bindings {version}" in message and f"cuda-bindings>={FLOOR}" in message


def test_of_two_halves_the_bindings_choose(tmp_path):
    copy = tmp_path / "cuda/core"
    shutil.copytree(PACKAGE, copy, copy_function=shutil.copyfile)
    shutil.copytree(copy / f"cu{MAJOR}", copy / "cu98")
    (copy / "_floors.py").write_text(f"FLOORS = { ({**FLOORS, 98: '98.0.0', 99: '99.0.0'}) }")
    code = f"import cuda; cuda.__path__ = [{str(copy.parent)!r}, *cuda.__path__]\n{IMPORT_WITH_VERSION}"
    assert Path(child.fork(code, "98.1.0")).is_relative_to(copy / "cu98")
    assert Path(child.fork(code, FLOOR)).parents[1] == copy / f"cu{MAJOR}"
    assert "not built for" in child.fork(code, "99.0.0")


def test_missing_bindings_are_named():
    code = """
        import sys
        sys.modules["cuda.bindings"] = None
        try:
            import cuda.core
        except ImportError as error:
            print(error)
    """
    message = child.run(code)
    assert "needs cuda-bindings" in message and f"cuda-bindings>={FLOOR}" in message


def test_importing_loads_neither_numpy_nor_a_cuda_library():
    code = """
        import re, sys
        import cuda.core
        from cutesting import native
        mapped = " ".join(path.name for path in native.mapped_files())
        print("numpy" in sys.modules, re.findall(r"(?:cuda|nvrtc|nvvm|nvJitLink)[0-9_]*[.](?:so|dll)", mapped))
    """
    assert child.run(code) == "False []"


@pytest.mark.parametrize("area", ["graph", "system", "utils"])
def test_an_area_is_listed_at_once_and_loaded_on_first_use(area):
    code = f"""
        import sys
        import cuda.core
        print("{area}" in dir(cuda.core), "cuda.core.{area}" in sys.modules, cuda.core.{area}.__name__)
    """
    assert child.fork(code) == f"True False cuda.core.{area}"


def test_a_private_path_of_clients_gives_the_same_errors():
    code = "from cuda.core._utils.cuda_utils import CUDAError; import cuda.core as c; print(CUDAError is c.CUDAError)"
    assert child.fork(code) == "True"


def test_without_a_gpu_a_missing_arch_is_explained():
    code = """
        from cuda.core import Program
        try:
            Program("", "c++")
        except RuntimeError as error:
            print(error)
    """
    assert "Pass one, such as arch='sm_80'" in child.run(code, env={"CUDA_VISIBLE_DEVICES": ""})
