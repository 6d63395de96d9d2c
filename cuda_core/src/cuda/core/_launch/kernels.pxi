# Parameters take at most this many bytes, so no kernel has more of them.
cdef enum:
    MAX_PARAMETERS = 32764


cdef class Kernel(Resource):
    """A `__global__` function. It keeps its library loaded."""

    # Each parameter's offset and size, and the sizes again as uint32_t; None if the driver is too old to tell.
    cdef list _parameters
    cdef bytes _sizes
    # None for a kernel from a raw handle.
    cdef Handle _library
    cdef bint _inspected, _launched
    # They hold the handle and not the Kernel, so there is no cycle.
    cdef object _attributes, _occupancy

    @classmethod
    def from_handle(cls, handle, mod=None):
        """A Kernel for a `CUkernel`. `mod` is the ObjectCode that it is from, which is then kept loaded."""
        if type(handle) is not int and not PyIndex_Check(handle):
            raise TypeError(f"handle must be an integer, got {type(handle).__name__}")
        cdef cu.CUkernel value = <cu.CUkernel><uintptr_t>(handle if type(handle) is int else PyNumber_Index(handle))
        cdef cu.CUlibrary library = NULL
        # Only so that the driver refuses a handle that is no kernel.
        if driver_version() >= 12050:
            with nogil:
                check(cu.cuKernelGetLibrary(&library, value))
        cdef Kernel kernel = new_instance(cls, ())
        kernel._owned, kernel._identity = new_handle(value, NULL, None), <uintptr_t>value
        kernel._owned.owner = mod
        return kernel

    cdef int inspect(self, Handle context) except -1:
        """Not done at creation, because the driver needs a context for it."""
        cdef list parameters = None
        cdef bytes sizes = None
        if driver_version() >= 12040:
            # It may make the driver load the kernel, even in the middle of a capture.
            with nogil:
                isolation = isolate(context)
            try:
                parameters = read_parameters(<cu.CUkernel>self._identity)
            finally:
                with nogil:
                    restore(isolation, cu.CUDA_SUCCESS)
            sizes = kernel_arguments.packed_sizes(parameters)
        # Set only once, as launches read them without a lock.
        with cython.critical_section(self):
            if not self._inspected:
                self._parameters, self._sizes = parameters, sizes
                self._inspected = True
        return 0

    cdef list parameters(self):
        self.live()
        if not self._inspected:
            self.inspect(None)
        if self._parameters is None:
            raise NotImplementedError("a kernel's parameters are only known with a driver for CUDA 12.4 or later")
        return self._parameters

    @property
    def num_arguments(self):
        """The number of the kernel's parameters. Needs a driver for CUDA 12.4."""
        return len(self.parameters())

    @property
    def arguments_info(self):
        """The offset and the size of each parameter. Needs a driver for CUDA 12.4."""
        return [ParamInfo(offset, size) for offset, size in self.parameters()]

    @property
    def attributes(self):
        """Those on the current device; `attributes[device]` gives another's."""
        with cython.critical_section(self):
            if self._attributes is None:
                self._attributes = new_attributes(KernelAttributes, read_attribute, self.live())
            return self._attributes

    @property
    def occupancy(self):
        """Answers how many of the kernel's blocks fit the current device."""
        with cython.critical_section(self):
            if self._occupancy is None:
                self._occupancy = KernelOccupancy(self)
            return self._occupancy

    @property
    def handle(self):
        """The `CUkernel`. Once it is read, the kernel's library stays loaded for good."""
        if self._library is not None:
            self._library.release = NULL
        return bindings().CUkernel(self._identity)

    # numba-cuda reads this name.
    @property
    def _handle(self):
        return self.handle


cdef object wrap_kernel(cu.CUkernel value, object library):
    cdef Kernel kernel = Kernel.__new__(Kernel)
    kernel.adopt(new_handle(value, NULL, None))
    kernel._owned.owner = kernel._library = library
    return kernel


cdef object read_attribute(object kernel, int number, int device):
    cdef int value = 0
    if device < 0:
        device = current_device()
    with nogil:
        check(cu.cuKernelGetAttribute(
            &value, <cu.CUfunction_attribute>number, <cu.CUkernel>(<Handle>kernel).value, device
        ))
    return value


cdef int known_version = 0


cdef inline int driver_version() except -1:
    if not known_version:
        check(cu.cuDriverGetVersion(&known_version))
    return known_version


cdef list read_parameters(cu.CUkernel kernel):
    cdef list parameters = []
    cdef size_t index, offset = 0, size = 0
    cdef cu.CUresult status
    for index in range(MAX_PARAMETERS):
        with nogil:
            status = cu.cuKernelGetParamInfo(kernel, index, &offset, &size)
        # Before CUDA 13.2, this is the only way to learn their number.
        if status == cu.CUDA_ERROR_INVALID_VALUE:
            break
        check(status)
        parameters.append((offset, size))
    return parameters
