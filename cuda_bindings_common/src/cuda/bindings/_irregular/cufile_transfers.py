"""cuFile's reads and writes, which return a count and report a system error through `errno`."""

from __future__ import annotations

from cuda.bindings._direct.annotations import Address
from cuda.bindings._direct.errors import Checked
from cuda.bindings._runtime import checked_integer, last_errno


def read(call: Checked, fh: int, buf_ptr_base: Address, size: int, file_offset: int, buf_ptr_offset: int) -> int:
    return _transfer(call, "read", fh, buf_ptr_base, size, file_offset, buf_ptr_offset)


def write(call: Checked, fh: int, buf_ptr_base: Address, size: int, file_offset: int, buf_ptr_offset: int) -> int:
    return _transfer(call, "write", fh, buf_ptr_base, size, file_offset, buf_ptr_offset)


def _transfer(call: Checked, function: str, fh: int, base: Address, *extent: int) -> int:
    """The bytes moved, or one of cuFile's statuses, negated."""
    _, moved = call.unchecked(fh, checked_integer(function, "buf_ptr_base", base, 64, False), *extent)
    if moved == -1:
        raise call.error(last_errno())
    return moved
