"""What `help()` teaches, for every function and status of every library."""

import enum
import importlib
import inspect
import pydoc
import re

import pytest
from cuda.bindings import _help, driver, nvjitlink, nvml, nvrtc, runtime

from cutesting import child, headers
from cutesting.platforms import cufile, needs_cufile

STATUSES = {
    "driver": "CUresult",
    "runtime": "cudaError_t",
    "nvrtc": "nvrtcResult",
    "nvjitlink": "Result",
    "nvvm": "Result",
    "nvfatbin": "Result",
    "nvml": "Return",
    "cufile": "OpError",
    "cudla": "Status",
}
STATUSES = {library: STATUSES[library] for library in headers.library_names()}


def shown(function):
    return " ".join(pydoc.render_doc(function, renderer=pydoc.plaintext).split())


@pytest.mark.parametrize("library", STATUSES)
def test_every_function_lists_its_parameters_its_result_and_a_link(library):
    module = importlib.import_module(f"cuda.bindings.{library}")
    functions = {name: each for name, each in vars(module).items() if inspect.isroutine(each) and name[0] != "_"}
    for name in functions.keys() - {"sizeof", "check_status", "check_status_size"}:
        text = inspect.getdoc(functions[name])
        listed = re.findall(r"^  (\w+) \((?:in|out|in, out)\): \S", text.partition("Returns ")[0], re.MULTILINE)
        assert listed == list(inspect.signature(functions[name]).parameters), name
        assert re.search(r"^Returns \S", text, re.MULTILINE), name
        assert re.search(r"^https://docs\.nvidia\.com/[^\s{}]+\Z", text, re.MULTILINE), name


@pytest.mark.parametrize(
    ("function", "text"),
    [
        (driver.cuMemcpyDtoH, "dstHost (out): int | Buffer | None. At least ByteCount bytes."),
        (driver.cuMemcpyHtoD, "srcHost (in): int | Buffer | None. At least ByteCount bytes."),
        (driver.cuTensorMapEncodeTiled, "At least tensorRank - 1 items."),
        (driver.cuGraphGetNodes, "nodes (out): list[CUgraphNode]. numNodes items. numNodes (out): int"),
        (driver.cuPointerGetAttribute, "data (out): Any. An int, a bool, a handle or a struct, as the attribute says."),
        (driver.cuLinkCreate, "options (in): Sequence[CUjit_option]. At least numOptions items."),
        (driver.cuLinkAddData, "data (in): int | Buffer | None. At least size bytes."),
        (runtime.cudaLibraryLoadData, "libraryOptionValues (in): Sequence[int | Buffer]."),
        (runtime.cudaMemcpy2D, "At least (height - 1) * dpitch + width bytes."),
        (nvrtc.nvrtcGetPTX, "ptx (out): Buffer. At least nvrtcGetPTXSize() bytes."),
        (nvjitlink.add_data, "At least size bytes. size (in): int. The length of data."),
        (nvml.device_get_name, "name (out): str. Text of up to 96 bytes"),
        (nvml.device_get_clock_info, "device (in): int. A handle, C's nvmlDevice_t. type (in): ClockType | int"),
        (nvml.device_get_brand, "type (out): int. A value of BrandType."),
        (nvml.device_get_retired_pages_v2, "cause (in): PageRetirementCause | int"),
        (nvjitlink.create, "handle (out): int. A handle, C's nvJitLinkHandle."),
        (nvjitlink.add_file, "input_type (in): InputType | int"),
        (nvml.device_get_handle_by_uuidv, "uuid (in): Buffer. At most 40 bytes of text"),
        (nvml.device_get_name, "Raises NvmlError"),
        # Addresses as NVIDIA publishes them.
        (driver.cuMemAlloc, "api/group__CUDA__MEM.html#group__CUDA__MEM_1gb82d2a09844a58dd9e744dc31e8aa467"),
        (nvml.device_get_total_energy_consumption, "#group__nvmlDeviceQueries_1g732ab899b5bd18ac4bfb93c02de4900a"),
        (runtime.cudaMalloc, "cuda-runtime-api/group__CUDART__MEMORY.html"),
    ],
)
def test_directions_lengths_and_links(function, text):
    assert text in shown(function)


@needs_cufile
def test_a_pointer_that_is_passed_as_a_number_is_called_an_address():
    assert "size_p (in): int. An address, which C takes as `size_t *`." in shown(cufile.read_async)
    assert "buf_ptr_base (out): int. An address, with" in shown(cufile.read)


@pytest.mark.parametrize(("library", "name"), [*STATUSES.items(), *[("cufile", "Status")] * ("cufile" in STATUSES)])
def test_every_status_has_a_line_in_our_own_words(library, name):
    cls = getattr(importlib.import_module(f"cuda.bindings.{library}"), name)
    paths = headers.toolkit().headers([headers.library(library)])
    prose = " ".join(re.findall(r"\w+", "".join(path.read_text(errors="replace") for path in paths).lower()))
    for status in cls:
        assert re.fullmatch(r"[^\n]+\.", status.__doc__) and status.__doc__ != cls.__doc__
        words = re.findall(r"\w+", status.__doc__.lower())
        assert len(words) < 5 or " ".join(words) not in prose, status
    # Only a toolkit that nobody has reviewed has statuses that we have not worded.
    assert len(_help.undescribed_statuses(cls)) == 0 or not headers.is_reviewed(library)


def test_a_status_without_a_line_is_described_by_its_name():
    cls = enum.IntEnum("cudaError_t", {"cudaErrorWarpDriveECCFault": 5000}, module=runtime.__name__)
    assert _help.enum_doc(cls, cls(5000)) == "Warp drive ecc fault."
    assert _help.undescribed_statuses(cls) == ["cudaErrorWarpDriveECCFault"]


def test_a_status_of_a_newer_driver_has_a_line_too(driver_echo):
    driver_echo.script("cuInit", result=4321)
    assert "4321" in driver.cuInit(0)[0].__doc__


def test_the_lines_are_not_read_at_import():
    code = "import sys; from cuda.bindings import driver; print('cuda.bindings._help' in sys.modules)"
    assert child.run(code).strip() == "False"
