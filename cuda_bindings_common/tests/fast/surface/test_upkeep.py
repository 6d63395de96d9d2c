"""The report of hand-written tables that `cudev line` shows for a new toolkit."""

from cuda.bindings import driver, nvrtc
from cuda.bindings._irregular import attributes
from cuda.bindings.utils import _ptx_utils

from cutesting import upkeep


def test_no_table_is_behind_this_toolkit():
    assert list(upkeep.tables_behind()) == []


def test_a_table_that_fell_behind_is_named(monkeypatch):
    monkeypatch.setattr(_ptx_utils, "_RELEASES", {"1.0": "1.0"})
    monkeypatch.setitem(attributes.POOL.types, driver.CUmemPool_attribute.CU_MEMPOOL_ATTR_USED_MEM_HIGH, None)
    found = dict(line.rpartition("/")[2].split(": ", 1) for line in upkeep.tables_behind())
    assert "CUDA {}.{} writes PTX".format(*nvrtc.nvrtcVersion()[1:]) in found["_ptx_utils.py"]
    assert "CU_MEMPOOL_ATTR_USED_MEM_HIGH" in found["attributes.py"]
