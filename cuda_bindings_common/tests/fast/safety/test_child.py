"""The suites rely on a forked child to start and end as a fresh one does."""

import pytest

from cutesting import child

each_way = pytest.mark.parametrize("start", [child.run, child.fork])


@each_way
def test_a_child_has_its_own_arguments_variables_and_exit(start, monkeypatch):
    code = """
        import os, sys
        class Last:
            def __del__(self, write=os.write):
                write(1, b"finalised")
        last = Last()
        print(sys.argv[1:], os.environ.get("GIVEN"), "cuda.bindings.driver" in sys.modules, flush=True)
        import cuda.bindings.driver
    """
    monkeypatch.setenv("GIVEN", "a")
    assert start(code, "x y").splitlines() == ["['x y'] a False", "finalised"]
    assert start(code, env={"GIVEN": None}).splitlines() == ["[] None False", "finalised"]


@each_way
@pytest.mark.parametrize(("code", "said"), [("1 / 0", "ZeroDivisionError"), ("import os; os.abort()", "Aborted")])
def test_a_child_that_fails_fails_the_test(start, code, said):
    with pytest.raises(AssertionError, match=said):
        start(code)
