cdef enum:
    # More arguments than this are packed on the heap.
    STACK_ARGUMENTS = 32
    # In place of a parameter's size, when the driver cannot tell it.
    ANY_SIZE = 0


# What a launch's Buffers and textures stand for, kept until it is queued, because another thread may close them meanwhile.
ctypedef struct Operands:
    PyObject **memory
    Py_ssize_t count


cdef dict known_types = kernel_arguments.KNOWN_TYPES
cdef Py_ssize_t BY_BUFFER = kernel_arguments.BY_BUFFER, BY_INT = kernel_arguments.BY_INT
cdef Py_ssize_t BY_HANDLE = kernel_arguments.BY_HANDLE
cdef set numpy_integers = kernel_arguments.NUMPY_INTEGERS


def launch(stream, LaunchConfig config not None, Kernel kernel not None, *kernel_args):
    """Queues `kernel`. The arguments are first checked against the number and the sizes of its parameters."""
    cdef StreamHandle queue = stream_handle(stream)
    cdef Py_ssize_t count = len(kernel_args)
    cdef const uint32_t *sizes = NULL
    if not kernel._inspected:
        kernel.live()
        kernel.inspect(context_of(queue))
    if kernel._sizes is not None:
        sizes = <const uint32_t *><const char *>kernel._sizes
        if count != len(kernel._parameters):
            raise TypeError(f"the kernel takes {len(kernel._parameters)} arguments, but {count} were given")
    cdef NativeConfig native
    config.to_native(&native, queue)
    if config._is_cooperative:
        check_cooperative(&native.config, kernel, queue)

    # The arguments' addresses, the values of those that are not passed from where they lie, and the operands.
    cdef uint64_t on_stack[3 * STACK_ARGUMENTS]
    cdef uint64_t *space = on_stack
    if count > STACK_ARGUMENTS:
        space = <uint64_t *>PyMem_Malloc(3 * count * sizeof(uint64_t))
        if space == NULL:
            raise MemoryError
    cdef Operands operands = Operands(<PyObject **>(space + 2 * count), 0)
    cdef Py_ssize_t index
    cdef Handle library
    try:
        converted = pack(kernel_args, sizes, <void **>space, space + count, &operands)
        with nogil:
            destination = queue.destination()
            check(cu.cuLaunchKernelEx(
                &native.config, <cu.CUfunction>kernel._identity, <void **>space if count else NULL, NULL
            ))
        if destination != QUEUED:
            queue.retain(destination, kernel._owned)
            for index in range(operands.count):
                queue.retain(destination, <object>operands.memory[index])
        elif queue.last_library != <void *>kernel._library:
            library = kernel._library
            if library is not None and library.release != NULL:
                queue.keep_loaded(library, not kernel._launched)
                kernel._launched = True
    finally:
        for index in range(operands.count):
            Py_DECREF(<object>operands.memory[index])
        if space != on_stack:
            PyMem_Free(space)


cdef list pack(tuple arguments, const uint32_t *sizes, void **addresses, uint64_t *values, Operands *operands):
    """Returns the objects, if any, that `addresses` points into besides `arguments`."""
    cdef list converted = None
    cdef Py_ssize_t index
    cdef size_t wanted, size
    cdef double real
    cdef bytes raw
    cdef Py_buffer view
    cdef Py_ssize_t way
    known = None
    for index in range(len(arguments)):
        argument = <object>PyTuple_GET_ITEM(arguments, index)
        wanted = sizes[index] if sizes else ANY_SIZE
        addresses[index] = &values[index]
        size = 8
        if isinstance(argument, int):
            values[index] = integer_bits(argument, wanted, index)
            continue
        elif type(argument) is float:
            real = PyFloat_AS_DOUBLE(argument)
            memcpy(&values[index], &real, 8)
        # A failed `isinstance` is slow for NumPy's types, which have many bases, so the table is asked first.
        elif type(argument) is Buffer or (
            (known := known_types.get(type(argument))) is None and isinstance(argument, Buffer)
        ):
            with cython.critical_section(argument):
                memory = (<Buffer>argument)._owned
            if memory is None:
                raise RuntimeError(f"kernel argument {index} is a closed Buffer")
            hold(operands, memory)
            values[index] = (<Buffer>argument)._identity
        else:
            way = kernel_arguments.way_to_read(argument, index) if known is None else known
            if way > 0:
                addresses[index], size = <char *><PyObject *>argument + sizeof(PyObject), way
            elif way == BY_BUFFER:
                PyObject_GetBuffer(argument, &view, PyBUF_SIMPLE)
                addresses[index], size = view.buf, view.len
                PyBuffer_Release(&view)
            elif way == BY_INT:
                values[index] = int(argument)
            else:
                if way == BY_HANDLE:
                    hold(operands, argument._needed())
                raw = argument._as_argument() if way == BY_HANDLE else kernel_arguments.to_bytes(argument)
                if converted is None:
                    converted = []
                converted.append(raw)
                addresses[index], size = <char *>raw, len(raw)
        if wanted != size and wanted != ANY_SIZE:
            if type(argument) not in numpy_integers and not kernel_arguments.is_numpy_integer(argument):
                kernel_arguments.refuse_size(argument, index, size, wanted)
            values[index] = integer_bits(PyNumber_Index(argument), wanted, index)
            addresses[index] = &values[index]
    return converted


cdef inline void hold(Operands *operands, object needed) noexcept:
    Py_INCREF(needed)
    operands.memory[operands.count] = <PyObject *>needed
    operands.count += 1


cdef inline uint64_t integer_bits(object number, size_t size, Py_ssize_t index) except? 0xDEAD:
    """The driver reads the low bytes. It does not tell a parameter's sign, so either range is allowed."""
    cdef int overflow = 0
    cdef long long value = PyLong_AsLongLongAndOverflow(number, &overflow)
    if size == 8 or size == ANY_SIZE:
        if not overflow:
            return <uint64_t>value
        if overflow > 0 and number <= 0xFFFFFFFFFFFFFFFF:
            return number
    elif size == 4 or size == 2 or size == 1:
        if not overflow and -(1LL << (8 * size - 1)) <= value < (1LL << (8 * size)):
            return <uint64_t>value
    else:
        kernel_arguments.refuse_size(number, index, 8, size)
    raise OverflowError(f"kernel argument {index} does not fit its parameter of {size or 8} bytes")


cdef int check_cooperative(cu.CUlaunchConfig *config, Kernel kernel, StreamHandle stream) except -1:
    """All blocks of a cooperative launch must be resident at once."""
    cdef Handle context = context_of(stream)
    cdef int multiprocessors = 0, blocks = 0
    cdef int threads = config.blockDimX * config.blockDimY * config.blockDimZ
    check(cu.cuDeviceGetAttribute(&multiprocessors, cu.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device_of(context)))
    with nogil:
        entered = enter(context)
        leave(entered, cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, <cu.CUfunction>kernel._identity, threads, config.sharedMemBytes
        ))
    if <double>config.gridDimX * config.gridDimY * config.gridDimZ > blocks * multiprocessors:
        raise ValueError(
            f"The specified grid size ({config.gridDimX} * {config.gridDimY} * {config.gridDimZ}) "
            f"exceeds the limit ({blocks * multiprocessors}) of a cooperative launch"
        )
    return 0


def spell_kernel_node(uintptr_t address, LaunchConfig config not None, Kernel kernel, tuple arguments not None):
    """Fills in the CUDA_KERNEL_NODE_PARAMS_v3 at `address`; without a kernel, only the shape.

    Returns what that points into until the driver has copied it, and what the node must keep of the arguments.
    """
    cdef cu.CUDA_KERNEL_NODE_PARAMS_v3 *node = <cu.CUDA_KERNEL_NODE_PARAMS_v3 *>address
    node.gridDimX, node.gridDimY, node.gridDimZ = config._grid.x, config._grid.y, config._grid.z
    node.blockDimX, node.blockDimY, node.blockDimZ = config._block.x, config._block.y, config._block.z
    node.sharedMemBytes = config._shmem_size
    if kernel is None:
        return None, []
    cdef Py_ssize_t index, count = len(kernel.parameters())
    if count != len(arguments):
        raise TypeError(f"the kernel takes {count} arguments, but {len(arguments)} were given")
    cdef bytearray room = PyByteArray_FromStringAndSize(NULL, 3 * count * sizeof(uint64_t))
    cdef uint64_t *space = <uint64_t *><char *>room
    cdef Operands operands = Operands(<PyObject **>(space + 2 * count), 0)
    cdef const uint32_t *sizes = <const uint32_t *><const char *>kernel._sizes
    try:
        converted = pack(arguments, sizes, <void **>space, space + count, &operands)
        node.kern, node.kernelParams = <cu.CUkernel>kernel._identity, <void **>space if count else NULL
        return (room, converted, arguments), [<object>operands.memory[index] for index in range(operands.count)]
    finally:
        for index in range(operands.count):
            Py_DECREF(<object>operands.memory[index])
