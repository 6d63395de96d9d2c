cimport cuda.ccuda as ccuda
cimport cuda.ccudart as ccudart
cimport cuda.cnvrtc as cnvrtc


def versions():
    cdef int major = 0, minor = 0
    cnvrtc.nvrtcVersion(&major, &minor)
    return ccuda.CUDA_VERSION // 1000, ccudart.CUDART_VERSION // 1000, major
