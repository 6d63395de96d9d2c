from pathlib import Path

import pytest

from cutesting import child
from cutesting.platforms import needs_posix_ipc, not_on_windows
from cutesting.simulator import processes

EXAMPLES = sorted(Path(__file__).resolve().parents[3].glob("examples/*.py"))
LINUX_ALONE = {"shared_memory": needs_posix_ipc, "growing_buffer": not_on_windows("it takes a checkpoint, on Linux")}
each_example = pytest.mark.parametrize(
    "example", [pytest.param(path, id=path.stem, marks=LINUX_ALONE.get(path.stem, ())) for path in EXAMPLES]
)


@pytest.mark.gpu
@each_example
def test_an_example_gets_the_right_numbers(device, example):
    if "tensor_map" in example.stem and not device.properties.tensor_map_access_supported:
        pytest.skip("needs compute capability 9.0")
    output = child.run("import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')", example)
    assert output.endswith("correct")


@each_example
def test_an_example_notices_that_no_kernel_ran(simulator, example, tmp_path):
    """All but the arithmetic works on the simulator, and the example's check can fail."""
    code = f"""
import runpy
from cutesting.simulator import controls
controls.load().reset()
try:
    runpy.run_path({str(example)!r}, run_name="__main__")
except AssertionError as error:
    print("Mismatched elements" in str(error), bool(controls.load().launches()))
"""
    assert processes.run_to_exit(simulator, code, tmp_path) == ("True True", {}, [])
