"""The package's errors."""


class CUDAError(Exception):
    """A CUDA library reported a failure. The message names its status."""


class NVRTCError(CUDAError):
    """NVRTC reported a failure. The message has the compiler's log."""


class CUDAOutOfMemoryError(CUDAError, MemoryError):
    """The driver had no memory for the call."""


class GraphError(CUDAError, RuntimeError):
    """A graph or a capture was refused. Programs catch either base, as releases have differed."""


class NoProtocolError(BufferError, RuntimeError):
    """An object cannot be viewed. Programs catch either base, as releases have differed."""


class CUDAWarning(RuntimeWarning):
    """Something could not be released, at a moment when nobody could be given an exception. It may have leaked."""
