"""Warns of a driver that is a whole major release older than these bindings."""

import os
import threading
import warnings

_DISABLE_VARIABLE = "CUDA_PYTHON_DISABLE_MAJOR_VERSION_WARNING"
_lock = threading.Lock()
_checked = False


def warn_if_cuda_major_version_mismatch() -> None:
    """Checks once in a process. Setting CUDA_PYTHON_DISABLE_MAJOR_VERSION_WARNING turns the check off."""
    global _checked
    with _lock:
        if _checked:
            return
        _checked = True
    if os.environ.get(_DISABLE_VARIABLE):
        return

    from cuda.bindings import driver

    status, version = driver.cuDriverGetVersion()
    if status:
        raise RuntimeError(f"Failed to query the CUDA driver's version: {status!r}. Check the driver's installation.")
    built, supported = driver.CUDA_VERSION // 1000, version // 1000
    if built > supported:
        warnings.warn(
            f"cuda-bindings was built for CUDA major version {built}, but the NVIDIA driver only supports up to "
            f"CUDA {supported}. Update the driver, or install the bindings for CUDA {supported}. "
            f"Set {_DISABLE_VARIABLE}=1 to silence this.",
            stacklevel=2,
        )
