"""The kernel that GPU tests launch, and whether this process can."""

import ctypes
import functools

import numpy as np
from cuda.bindings import driver

from cutesting import native
from cutesting.calls import check, cubin
from cutesting.echo import stand_ins

# Not a multiple of the block size, so that the kernel's bound matters.
COUNT = 1000
BLOCK = 128
GRID = -(-COUNT // BLOCK)
SAXPY_TYPES = (ctypes.c_float, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)

_SOURCE = b"""
extern "C" __global__ void saxpy(float a, const float *x, float *y, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

struct Mixed { char c; double d; short s; };

extern "C" __global__ void gather(double *out, signed char a, double b, unsigned short c, Mixed d, long long e) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d.c; out[4] = d.d; out[5] = d.s; out[6] = e;
}
"""


def why_unusable() -> str | None:
    if stand_ins.loaded:
        return "this process has loaded a stand-in driver; run the GPU tests alone, with -m gpu"
    # Asked without the bindings, so that a fault in them fails the tests and does not skip them.
    try:
        library = native.by_name(native.DRIVER)
    except OSError:
        return "no GPU: the NVIDIA driver library is not installed"
    if hasattr(library, "simRead"):
        return "no GPU: this process has loaded the simulated driver"
    if status := library.cuInit(0):
        return f"no GPU: cuInit returned {status}"
    version = ctypes.c_int()
    library.cuDriverGetVersion(ctypes.byref(version))
    if version.value // 1000 < driver.CUDA_VERSION // 1000:
        return f"the driver supports only CUDA {version.value // 1000}"
    return None


@functools.cache
def kernels() -> bytes:
    attribute, device = driver.CUdevice_attribute, check(driver.cuDeviceGet(0))
    major = check(driver.cuDeviceGetAttribute(attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))
    minor = check(driver.cuDeviceGetAttribute(attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))
    return cubin(_SOURCE, major, minor)


def inputs() -> tuple[np.ndarray, np.ndarray]:
    """Small whole numbers, so that float arithmetic on them is exact."""
    x = np.arange(COUNT, dtype=np.float32)
    return x, COUNT - x
