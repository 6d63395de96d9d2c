cdef dict input_types = {
    "cubin": jit.NVJITLINK_INPUT_CUBIN,
    "ptx": jit.NVJITLINK_INPUT_PTX,
    "ltoir": jit.NVJITLINK_INPUT_LTOIR,
    "fatbin": jit.NVJITLINK_INPUT_FATBIN,
    "object": jit.NVJITLINK_INPUT_OBJECT,
    "library": jit.NVJITLINK_INPUT_LIBRARY,
}


def nvjitlink_version():
    cdef unsigned int major = 0, minor = 0
    if jit.nvJitLinkVersion(&major, &minor) != jit.NVJITLINK_SUCCESS:
        raise RuntimeError("nvJitLink did not tell its version")
    return major, minor


cdef cu.CUresult destroy_nvjitlink(void *value) noexcept nogil:
    begin_compiling()
    jit.nvJitLinkDestroy(<jit.nvJitLinkHandle *>&value)
    end_compiling()
    return cu.CUDA_SUCCESS


@cython.final
cdef class JitLink(Handle):
    cdef jit.nvJitLinkHandle link

    def __cinit__(self, list options):
        cdef Strings strings = Strings(options)
        cdef jit.nvJitLinkResult status
        # It calls the driver, for its cache.
        with nogil:
            begin_compiling()
            try:
                status = jit.nvJitLinkCreate(&self.link, strings.count, strings.array)
            finally:
                end_compiling()
        # A failure may leave a handle too, for its log.
        if self.link != NULL:
            self.value, self.release, self.harmless = self.link, destroy_nvjitlink, True
        self.check(status)

    cdef int check(self, jit.nvJitLinkResult status) except -1:
        if status == jit.NVJITLINK_SUCCESS:
            return 0
        from cuda.bindings.nvjitlink import nvJitLinkError

        return raise_with_log(nvJitLinkError(<int>status), "nvJitLink error log", self.error_log())

    def add(self, str kind, bytes code not None, bytes name not None):
        cdef jit.nvJitLinkInputType input_type = input_types[kind]
        cdef const char *data = code
        cdef const char *label = name
        cdef size_t size = len(code)
        cdef jit.nvJitLinkResult status
        with nogil:
            begin_compiling()
            try:
                status = jit.nvJitLinkAddData(self.link, input_type, data, size, label)
            finally:
                end_compiling()
        self.check(status)

    def complete(self):
        cdef jit.nvJitLinkResult status
        with nogil:
            begin_compiling()
            try:
                status = jit.nvJitLinkComplete(self.link)
            finally:
                end_compiling()
        self.check(status)

    def output(self, str kind):
        cdef size_t size = 0
        if kind == "ptx":
            self.check(jit.nvJitLinkGetLinkedPtxSize(self.link, &size))
        else:
            self.check(jit.nvJitLinkGetLinkedCubinSize(self.link, &size))
        cdef bytes code = blank(size)
        if kind == "ptx":
            self.check(jit.nvJitLinkGetLinkedPtx(self.link, code))
        else:
            self.check(jit.nvJitLinkGetLinkedCubin(self.link, <char *>code))
        return code

    # Zeroed, and with room to spare, as not every version counts a log's terminator.
    def error_log(self):
        cdef size_t size = 0
        if self.link == NULL or jit.nvJitLinkGetErrorLogSize(self.link, &size) != jit.NVJITLINK_SUCCESS or size == 0:
            return ""
        cdef bytes log = bytes(size + 1)
        jit.nvJitLinkGetErrorLog(self.link, log)
        return as_text(log)

    def info_log(self):
        cdef size_t size = 0
        if jit.nvJitLinkGetInfoLogSize(self.link, &size) != jit.NVJITLINK_SUCCESS or size == 0:
            return ""
        cdef bytes log = bytes(size + 1)
        jit.nvJitLinkGetInfoLog(self.link, log)
        return as_text(log)
