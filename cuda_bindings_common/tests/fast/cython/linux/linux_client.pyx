"""Uses what Windows lacks. cufile.h draws on cuda.h, and all these declarations must fit in one module."""

from libc.string cimport memset

from cuda.bindings cimport cycufile, cydriver, cynvml


def set_poll_mode():
    cdef cycufile.CUfileError_t status
    with nogil:
        status = cycufile.cuFileDriverSetPollMode(True, 4)
    return status.err, status.cu_err


def present_frame(unsigned int width):
    """A graphics struct, by value, with no graphics header at hand."""
    cdef cydriver.CUeglFrame frame
    memset(&frame, 0, sizeof(frame))
    frame.width = width
    return cydriver.cuEGLStreamProducerPresentFrame(NULL, frame, NULL)
