cdef int check_nvrtc(rtc.nvrtcResult status, str log="") except -1:
    if status == rtc.NVRTC_SUCCESS:
        return 0
    message = f"{<int>status}: {rtc.nvrtcGetErrorString(status).decode()}"
    raise NVRTCError(f"{message}, compilation log:\n\n{log}" if log else message)


def nvrtc_version():
    cdef int major = 0, minor = 0
    check_nvrtc(rtc.nvrtcVersion(&major, &minor))
    return major, minor


@cython.final
cdef class NvrtcProgram:
    cdef rtc.nvrtcProgram program

    def __cinit__(self, bytes source not None, bytes name not None):
        check_nvrtc(rtc.nvrtcCreateProgram(&self.program, source, name, 0, NULL, NULL))

    def __dealloc__(self):
        if self.program != NULL:
            rtc.nvrtcDestroyProgram(&self.program)

    @property
    def address(self):
        return <uintptr_t>self.program

    def compile(self, list options, list name_expressions):
        cdef Strings strings = Strings(options)
        cdef rtc.nvrtcResult status
        for expression in name_expressions:
            check_nvrtc(rtc.nvrtcAddNameExpression(self.program, <bytes?>expression))
        with nogil:
            status = rtc.nvrtcCompileProgram(self.program, strings.count, strings.array)
        if status != rtc.NVRTC_SUCCESS:
            check_nvrtc(status, self.log())

    def log(self):
        cdef size_t size = 0
        check_nvrtc(rtc.nvrtcGetProgramLogSize(self.program, &size))
        cdef bytes log = blank(size)
        if size:
            check_nvrtc(rtc.nvrtcGetProgramLog(self.program, log))
        return as_text(log)

    def output(self, str kind):
        cdef size_t size = 0
        if kind == "ptx":
            check_nvrtc(rtc.nvrtcGetPTXSize(self.program, &size))
        elif kind == "cubin":
            check_nvrtc(rtc.nvrtcGetCUBINSize(self.program, &size))
        else:
            check_nvrtc(rtc.nvrtcGetLTOIRSize(self.program, &size))
        cdef bytes code = blank(size)
        if size == 0:
            return code
        if kind == "ptx":
            check_nvrtc(rtc.nvrtcGetPTX(self.program, code))
        elif kind == "cubin":
            check_nvrtc(rtc.nvrtcGetCUBIN(self.program, code))
        else:
            check_nvrtc(rtc.nvrtcGetLTOIR(self.program, code))
        return code

    def lowered_name(self, bytes expression not None):
        cdef const char *name = NULL
        check_nvrtc(rtc.nvrtcGetLoweredName(self.program, expression, &name))
        return <bytes>name

    def pch_status(self):
        cdef rtc.nvrtcResult status = rtc.nvrtcGetPCHCreateStatus(self.program)
        if status == rtc.NVRTC_SUCCESS:
            return "created"
        return "not_attempted" if status == rtc.NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED else "failed"

    def grow_pch_heap(self):
        """Returns whether the heap was too small for this program's precompiled header."""
        cdef size_t size = 0
        if rtc.nvrtcGetPCHCreateStatus(self.program) != rtc.NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED:
            return False
        check_nvrtc(rtc.nvrtcGetPCHHeapSizeRequired(self.program, &size))
        check_nvrtc(rtc.nvrtcSetPCHHeapSize(size))
        return True
