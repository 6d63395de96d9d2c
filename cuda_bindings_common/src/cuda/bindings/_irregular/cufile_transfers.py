"""cuFile's reads and writes, which return a count and report a system error through `errno`, and its exception."""

from __future__ import annotations

import errno
import os

from cuda.bindings._direct.annotations import Address
from cuda.bindings._direct.errors import Checked, StatusError, status_text
from cuda.bindings._runtime import last_errno


class CuFileError(StatusError):
    """`cuda_error` is the driver's status, where cuFile passed one on."""

    def __init__(self, status: int, cu_err: int | None = None) -> None:
        self.cuda_error = cu_err
        super().__init__(status)

    def _message(self) -> str:
        from cuda.bindings import cufile, driver

        # A failed read or write gives `errno`, which lies below cuFile's own statuses.
        if 0 < self.status < cufile.OP_BASE_ERR:
            return f"{errno.errorcode.get(self.status, 'UNKNOWN')} ({self.status}): {os.strerror(self.status)}"
        text = f"{super()._message()}: {cufile.op_status_error(self.status)}"
        if self.cuda_error is None:
            return text
        return f"{text}; CUDA status: {status_text(driver.CUresult, self.cuda_error)}"


def read(call: Checked, fh: int, buf_ptr_base: Address, size: int, file_offset: int, buf_ptr_offset: int) -> int:
    """The bytes moved, or one of cuFile's statuses, negated.

    buf_ptr_base (out): An address, with buf_ptr_offset + size bytes behind it. That is not checked.
    """
    return transfer(call, fh, buf_ptr_base, size, file_offset, buf_ptr_offset)


def write(call: Checked, fh: int, buf_ptr_base: Address, size: int, file_offset: int, buf_ptr_offset: int) -> int:
    """The bytes moved, or one of cuFile's statuses, negated.

    buf_ptr_base (in): An address, with buf_ptr_offset + size bytes behind it. That is not checked.
    """
    return transfer(call, fh, buf_ptr_base, size, file_offset, buf_ptr_offset)


def transfer(call: Checked, *arguments: object) -> int:
    """The bytes moved, or one of cuFile's statuses, negated."""
    _, moved = call.unchecked(*arguments)
    if moved == -1:
        raise call.error(last_errno())
    return moved
