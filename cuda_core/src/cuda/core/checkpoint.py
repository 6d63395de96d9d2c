"""Moves a process's GPU state to host memory and back. Needs Linux and the driver of CUDA 12.8 or later."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, SupportsIndex, get_args
from uuid import UUID

from cuda.bindings import driver
from cuda.core._base.handles import device_count
from cuda.core._launch._native import call
from cuda.core._platform import require_linux
from cuda.core.typing import ProcessStateType

__all__ = ["Process"]

# Its names differ between toolkits.
_cu: Any = driver


class Process:
    """A process that uses CUDA, which may be this one. The order is `lock`, `checkpoint`, `restore`, `unlock`."""

    def __init__(self, pid: int) -> None:
        if isinstance(pid, bool) or not isinstance(pid, SupportsIndex):
            raise TypeError(f"pid must be an int, not {type(pid).__name__}")
        if pid <= 0:
            raise ValueError(f"pid must be a positive int, got {pid}")
        self._pid = int(pid)

    def _call(self, step: str, *arguments: object) -> Any:
        # No other call of the driver's may be made here: in a locked process it would wait for `unlock`.
        require_linux("A checkpoint")
        if call("cuDriverGetVersion") < 12080:
            raise RuntimeError("Checkpoints need the driver of CUDA 12.8 or later")
        device_count()
        return call(f"cuCheckpointProcess{step}", self._pid, *arguments)

    @property
    def pid(self) -> int:
        """The process's number."""
        return self._pid

    @property
    def state(self) -> ProcessStateType:
        """One of "running", "locked", "checkpointed" and "failed"."""
        state: ProcessStateType = get_args(ProcessStateType)[int(self._call("GetState"))]
        return state

    @property
    def restore_thread_id(self) -> int:
        """The number of the driver's thread that does the restoring."""
        return int(self._call("GetRestoreThreadId"))

    def lock(self, timeout_ms: int = 0) -> None:
        """Lets its GPU work finish, and makes its further CUDA calls wait. A timeout of 0 is none."""
        if timeout_ms < 0:
            raise ValueError(f"timeout_ms must be >= 0, got {timeout_ms}")
        arguments = _cu.CUcheckpointLockArgs()
        arguments.timeoutMs = timeout_ms
        self._call("Lock", arguments)

    def checkpoint(self) -> None:
        """Moves the locked process's GPU memory to the host, and frees its GPUs."""
        self._call("Checkpoint", None)

    def restore(self, gpu_mapping: Mapping[Any, Any] | None = None) -> None:
        """Undoes `checkpoint`. `gpu_mapping` needs CUDA 13, and gives the new UUID for that of every GPU there is."""
        if gpu_mapping is not None and not isinstance(gpu_mapping, Mapping):
            raise TypeError(f"gpu_mapping must map old UUIDs to new ones, not be {type(gpu_mapping).__name__}")
        arguments = None
        if gpu_mapping:
            if not hasattr(_cu, "CUcheckpointGpuPair"):
                raise RuntimeError("gpu_mapping needs CUDA 13. Install cuda-bindings 13 or later.")
            pairs = [_cu.CUcheckpointGpuPair() for _ in gpu_mapping]
            for pair, (old, new) in zip(pairs, gpu_mapping.items(), strict=True):
                pair.oldUuid, pair.newUuid = _uuid(old), _uuid(new)
            arguments = _cu.CUcheckpointRestoreArgs()
            arguments.gpuPairs, arguments.gpuPairsCount = pairs, len(pairs)
        self._call("Restore", arguments)

    def unlock(self) -> None:
        """Lets the process call CUDA again."""
        self._call("Unlock", None)


def _uuid(given: object) -> object:
    if isinstance(given, _cu.CUuuid):
        return given
    if not isinstance(given, str | UUID):
        raise TypeError(f"a GPU's UUID must be a str, as Device.uuid is, or a CUuuid, not {given!r}")
    uuid = _cu.CUuuid()
    uuid.bytes = UUID(str(given).removeprefix("GPU-")).bytes
    return uuid
