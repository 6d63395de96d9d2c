"""Our build against NVIDIA's wheel for Windows, which Microsoft's compiler built: names, capsules and structs."""

import re
from itertools import zip_longest

import pytest
from parity import differences, sides

from cutesting import headers

pytestmark = differences.in_full

MODULES = ["utils", *(layer + name for name in headers.library_names() for layer in ("", "cy"))]
# The peer declares these itself on Windows, where no header and no library has them.
LINUX_ALONE = re.compile(r"egl|vdp|MAX_PLANES|anon_", re.IGNORECASE)


def unsigned(case, seen):
    """Microsoft's compiler makes every enum signed. Ours keep the header's value, which has the same 32 bits."""
    return [seen[0] % 2**32, seen[1]] if case.startswith("value ") else seen


def starts_at_one(difference):
    """For Microsoft's compiler, the header gives this struct `uint3`s. Ours has `dim3`s there, as on Linux."""
    peer, ours = (re.findall("[0-9a-f]{8}|.", str(side)) for side in (difference.peer, difference.ours))
    unequal = {pair for pair in zip_longest(peer, ours) if pair[0] != pair[1]}
    return difference.case.startswith("runtime cudaKernelNodeParamsV2.") and unequal == {("00000000", "01000000")}


def require_same(probe, subject, observed):
    """The differences that are known from Linux may be absent here, with what they are about."""
    peer = {case: seen for case, seen in observed.peer.items() if case in observed.ours or not LINUX_ALONE.search(case)}
    found = differences.find(subject, sides.Observed(peer, observed.ours))
    assert any(not differences.failed(each) for each in peer.values())
    if unexplained := [str(each) for each in found if not (differences.is_known(probe, each) or starts_at_one(each))]:
        pytest.fail(f"{len(unexplained)} unexplained:\n" + "\n".join(unexplained), pytrace=False)
    print(f"{probe} {subject}: {len(peer)} cases")


@pytest.mark.parametrize("module", MODULES)
def test_names_values_and_capsules(module):
    peer, ours = (side.get(module) for side in sides.observe("surface", " ".join(MODULES)))
    if peer is None:
        pytest.skip(f"cuda-bindings {sides.peer_release()} has no {module}")
    both = ({case: unsigned(case, seen) for case, seen in side.items()} for side in (peer, ours))
    require_same("surface", module, sides.Observed(*both))


@pytest.mark.parametrize("module", ["driver", "runtime"])
def test_sizes_and_the_bytes_of_each_member(module):
    require_same("members", module, sides.observe("members", module))


def test_nvmls_structs():
    require_same("direct_structs", "nvml", sides.observe("direct_structs", "nvml", with_signatures=True))
