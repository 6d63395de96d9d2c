"""The simulator ignores much of what it is told, such as a texture's modes. A real driver does not."""

import pytest

pytestmark = pytest.mark.simulated


def test_both_tell_the_driver_the_same(on_both):
    theirs, ours = on_both("print_arguments.py")
    assert len(theirs) >= 11 and all(theirs.values())
    assert ours == theirs
