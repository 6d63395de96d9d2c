"""cuFile's reads and writes over several buffers."""

from __future__ import annotations

from cuda.bindings import cufile
from cuda.bindings._direct import structs
from cuda.bindings._direct.errors import Checked
from cuda.bindings._irregular.cufile_transfers import transfer


def readv(call: Checked, fh: int, iov: cufile.IOVec, file_offset: int, flags: int = 0) -> int:
    """The bytes moved, or one of cuFile's statuses, negated.

    iov (in): Any number of items. The memory that they point at is filled.
    """
    if not structs.are_usual(iov, cufile.IOVec):
        return _transfer(call, "readv", fh, iov, file_offset, flags)
    return transfer(call, fh, iov, len(iov), file_offset, flags)


def writev(call: Checked, fh: int, iov: cufile.IOVec, file_offset: int, flags: int = 0) -> int:
    """The bytes moved, or one of cuFile's statuses, negated.

    iov (in): Any number of items.
    """
    if not structs.are_usual(iov, cufile.IOVec):
        return _transfer(call, "writev", fh, iov, file_offset, flags)
    return transfer(call, fh, iov, len(iov), file_offset, flags)


def _transfer(call: Checked, function: str, fh: int, iov: cufile.IOVec, *rest: int) -> int:
    """The bytes moved, or one of cuFile's statuses, negated."""
    if not isinstance(iov, cufile.IOVec):
        raise TypeError(f"{function}(): iov must be an IOVec, not {type(iov).__name__}")
    return transfer(call, fh, structs.address(function, "iov", iov, cufile.IOVec, 0), len(iov), *rest)
