"""What holds for all the public classes."""

import inspect
import traceback

import pytest
from cuda import core
from cuda.core import graph

from cutesting import kernels, subjects

DOCUMENTED = [
    *(
        getattr(core, name)
        for name in [
            "Buffer",
            "Context",
            "Event",
            "Kernel",
            "LaunchConfig",
            "Linker",
            "ObjectCode",
            "Program",
            "Stream",
        ]
    ),
    *(getattr(core, name) for name in core.__dict__ if name.endswith("MemoryResource")),
    graph.Graph,
    graph.GraphBuilder,
]


@pytest.mark.parametrize("kind", DOCUMENTED, ids=lambda kind: kind.__name__)
def test_every_public_member_has_a_docstring(kind):
    members = {name: getattr(kind, name) for name in dir(kind) if not name.startswith("_")}
    assert members and [name for name, member in members.items() if not inspect.getdoc(member)] == []


@pytest.mark.parametrize("base", [core.Stream, core.Event, core.Kernel])
def test_a_class_can_be_subclassed(base):
    assert issubclass(type("Mine", (base,), {}), base)


def test_a_subclass_stands_in_for_its_base(device, stream):
    class MyStream(core.Stream):
        pass

    class MyKernel(core.Kernel):
        pass

    original = kernels.kernel(device, "nothing")
    mine, kernel = MyStream.from_handle(stream.handle), MyKernel.from_handle(int(original.handle))
    assert (type(mine), type(kernel)) == (MyStream, MyKernel) and (mine, kernel) == (stream, original)
    core.launch(mine, config := core.LaunchConfig(grid=1, block=1), kernel)
    mine.record().sync()
    mine.close()
    for empty in ((mine, config, kernel), (stream, config, MyKernel.__new__(MyKernel))):
        with pytest.raises(RuntimeError, match="closed"):
            core.launch(*empty)


@pytest.mark.skipif(subjects.core_is_peer(), reason="it reads the names of our source files")
def test_a_traceback_names_the_right_function(device):
    """One module includes many files, so different functions raise at lines with the same numbers."""
    frames = []
    for kind in (core.Buffer, core.Context, core.Event, core.Kernel, core.LaunchConfig, core.Stream):
        for name in (name for name in dir(kind) if not name.startswith("_")):
            blank = kind.__new__(kind)
            for use in (getattr, lambda *member: getattr(*member)(), lambda *member: setattr(*member, object())):
                try:
                    use(blank, name)
                except Exception as error:
                    compiled = [each for each in traceback.extract_tb(error.__traceback__) if ".pxi" in each.filename]
                    frames += [(f".{kind.__name__}.{name}", each) for each in compiled[:1]]
    assert [(name, each.name) for name, each in frames if name not in each.name] == []
    assert len({(each.filename, each.lineno) for _, each in frames}) > len({each.lineno for _, each in frames})
