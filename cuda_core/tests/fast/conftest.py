"""A test that uses `device` runs twice: marked `simulated`, and marked `gpu`. Each mark needs a process of its own.

Asking for `simulator` keeps a test to the first, and the `gpu` mark keeps it to the second. Any other test gets no
driver. Nothing here may need a compiler on the GPU side, which also runs on machines that have only the wheels.
"""

import re
from pathlib import Path

import pytest

from cutesting import environment, subjects

TESTS = Path(__file__).resolve().parent

# These may import what only our package has.
OURS_ALONE = ["compile/*", "*/test_import.py", "*/test_new_kinds.py", "*/test_pickles.py", "*/test_typing.py"]
OURS_ALONE += ["*/test_device_identity.py", "*/test_windows.py", "*/test_wrong_arguments.py"]


class LeftOut(pytest.Module):
    def collect(self):
        return []


def pytest_pycollect_makemodule(module_path, parent):
    """Not `collect_ignore`, which spares the files that a bundle names on the command line."""
    if subjects.core_is_peer() and any(module_path.match(pattern) for pattern in OURS_ALONE):
        return LeftOut.from_parent(parent, path=module_path)
    return None


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        if "simulator" in metafunc.fixturenames:
            names = ["simulated"]
        else:
            names = ["gpu"] if metafunc.definition.get_closest_marker("gpu") else ["simulated", "gpu"]
        cases = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in names]
        metafunc.parametrize("backend", cases, indirect=True)


def pytest_collection_modifyitems(items):
    ours = [item for item in items if TESTS in item.path.parents]
    for item in ours:
        # An exception in a finaliser is only printed.
        item.add_marker(pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"))
    if subjects.core_is_peer():
        expect_known_differences(ours)


def expect_known_differences(items):
    """On NVIDIA's cuda.core, each listed test must fail and every other must pass."""
    import tomllib

    listed = {
        name: difference
        for difference in tomllib.loads((TESTS / "known_differences.toml").read_text("utf-8-sig"))["differences"]
        if difference.get("cuda", environment.major()) == environment.major()
        and ("before" not in difference or environment.header_version() < difference["before"])
        for name in difference["tests"]
    }
    for item in items:
        case = re.sub(r"\b(simulated|gpu)-|\[(simulated|gpu)\]", "", item.name)
        if difference := listed.get(case) or listed.get(item.originalname):
            # In a bundle's control run, the driver is real and the release may be another.
            how = {"run": not difference.get("crashes"), "strict": not item.get_closest_marker("gpu")}
            item.add_marker(pytest.mark.xfail(reason=f"NVIDIA's differs: {difference['reason']}", **how))


@pytest.hookimpl(hookwrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Every simulated test also shows that it leaks no handle and does nothing that the driver leaves undefined."""
    if not (simulator := pyfuncitem.funcargs.get("backend")):
        yield
        return
    simulator.reset()
    before = simulator.live()
    outcome = yield
    simulator.withdraw_failure()
    if outcome.excinfo is None:
        problems = [f"leaked {count} {kind}" for kind, count in simulator.leaked_since(before).items()]
        problems += simulator.violations()
        if subjects.core_is_peer():
            # The collector may by chance run in a callback, where NVIDIA's releases what earlier tests left.
            problems = [problem for problem in problems if "called from a callback" not in problem]
        else:
            problems += [f"{name} was called with the GIL" for name in sorted(simulator.calls_with_gil())]
        if problems:
            outcome.force_exception(AssertionError("; ".join(problems)))


@pytest.fixture(scope="session", autouse=True)
def our_build():
    subjects.require_expected_imports()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Compiling with line information stores the source."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(environment.CACHE_VARIABLE, str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def backend(request):
    """The simulator, or None on a GPU."""
    from cutesting import gpu
    from cutesting.simulator import controls

    if request.param == "simulated":
        return controls.load()
    if reason := gpu.why_unusable():
        pytest.skip(reason)
    return None


@pytest.fixture
def simulator(backend, device):
    return backend


@pytest.fixture
def device(backend):
    from cuda.core import Device

    first = Device(0)
    first.set_current()
    return first


@pytest.fixture
def second_device(device):
    from cuda.bindings import driver
    from cuda.core import Device

    if driver.cuDeviceGetCount()[1] < 2:
        pytest.skip("needs two GPUs")
    yield Device(1)
    device.set_current()


@pytest.fixture
def stream(device):
    created = device.create_stream()
    yield created
    created.sync()
    created.close()
