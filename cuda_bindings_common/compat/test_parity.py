"""Our bindings against NVIDIA's wheel. To cover another module, add it to these lists."""

import pytest
from bindings_support import headers
from parity import differences, sides

SURFACES = ["driver", "runtime", "nvrtc", "cydriver", "cyruntime", "cynvrtc"]
ECHOED = ["driver", "nvrtc"]
OTHER_PROBES = [("members", "driver"), ("members", "runtime"), ("launches", "driver"), ("compiles", "nvrtc")]

REQUIRED_SURFACE = 0.99


def require_only_known_differences(probe, subject, observed):
    assert any(not differences.failed(each) for each in observed.peer.values())
    if complaints := differences.complaints(subject, observed, differences.known(probe)):
        pytest.fail(f"{len(complaints)} unexplained:\n" + "\n".join(complaints), pytrace=False)


@pytest.mark.parametrize("module", SURFACES)
def test_surface(module, record_property):
    observed = sides.observe("surface", module)
    present = len(observed.peer.keys() & observed.ours.keys())
    record_property("coverage", f"{module}: we have {present} of the peer's {len(observed.peer)} names and facts")
    require_only_known_differences("surface", module, observed)
    assert present >= REQUIRED_SURFACE * len(observed.peer)


@pytest.mark.parametrize("module", ECHOED)
def test_functions(module, record_property):
    observed = sides.observe("functions", module, with_signatures=True)
    covered = {
        case.partition(" ")[0]
        for case, peer in observed.peer.items()
        if peer.get("symbols") and observed.ours[case].get("symbols")
    }
    shared = {case.partition(" ")[0] for case in observed.peer}
    declared = headers.api(module).functions.keys()
    record_property(
        "coverage",
        f"{module}: {len(covered)} of {len(declared)} functions reached C through both packages, "
        f"in {len(observed.peer)} cases. Not reached: {', '.join(sorted(shared - covered)) or 'none'}. "
        f"Not in the peer: {', '.join(sorted(declared - shared)) or 'none'}.",
    )
    require_only_known_differences("functions", module, observed)
    # A call that both refuse would otherwise pass as equal, and prove nothing.
    explained = {each.case.split()[1] for each in differences.find(module, observed)}
    assert shared - covered - explained == set()


def test_runtime_arguments_and_failures():
    require_only_known_differences("refusals", "runtime", sides.observe("refusals", "runtime", with_signatures=True))


@pytest.mark.parametrize(("probe", "module"), OTHER_PROBES)
def test_behaviour(probe, module):
    require_only_known_differences(probe, module, sides.observe(probe, module))
