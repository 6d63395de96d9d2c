ctypedef struct Dimensions:
    unsigned int x, y, z


# A CUlaunchConfig, with room for the attributes that it points to.
ctypedef struct NativeConfig:
    cu.CUlaunchConfig config
    cu.CUlaunchAttribute attributes[5]


# In the order of CUclusterSchedulingPolicy.
cdef tuple policies = ("DEFAULT", "SPREAD", "LOAD_BALANCING")


cdef extern from *:
    """
    #if PY_VERSION_HEX >= 0x030C0000
    #define small_int(object) (PyLong_CheckExact(object) && PyUnstable_Long_IsCompact((PyLongObject *)(object)) \\
                               ? PyUnstable_Long_CompactValue((PyLongObject *)(object)) : 0)
    #else
    #define small_int(object) 0
    #endif
    """
    # The value of an int of at most 30 bits, if it can be read without a call. Otherwise 0.
    Py_ssize_t small_int(PyObject *)


cdef inline bint set_plain_dimensions(Dimensions *target, object value) noexcept:
    """Only for a tuple that the property could give back as it is."""
    if type(value) is not tuple or PyTuple_GET_SIZE(value) != 3:
        return False
    cdef Py_ssize_t x = small_int(PyTuple_GET_ITEM(value, 0))
    cdef Py_ssize_t y = small_int(PyTuple_GET_ITEM(value, 1))
    cdef Py_ssize_t z = small_int(PyTuple_GET_ITEM(value, 2))
    if x < 1 or y < 1 or z < 1:
        return False
    target.x, target.y, target.z = <unsigned int>x, <unsigned int>y, <unsigned int>z
    return True


cdef int set_dimensions(Dimensions *target, str name, object value) except -1:
    cdef Dimensions sizes = Dimensions(1, 1, 1)
    cdef Py_ssize_t index
    if not isinstance(value, tuple) or len(<tuple>value) > 3:
        sizes.x = extent_of(value, name, value)
    else:
        for index in range(len(<tuple>value)):
            (&sizes.x)[index] = extent_of(<object>PyTuple_GET_ITEM(value, index), name, value)
    target[0] = sizes
    return 0


cdef inline unsigned int extent_of(object part, str name, object whole) except 0:
    cdef int overflow = 0
    if type(part) is not int and not PyIndex_Check(part):
        raise ValueError(f"LaunchConfig.{name} must be an int, or a tuple with up to 3 ints (got {whole!r})")
    cdef long long extent = PyLong_AsLongLongAndOverflow(part, &overflow)
    if extent < 1 or extent >> 32:
        raise ValueError(f"LaunchConfig.{name} values must be >= 1 and fit 32 bits (got {whole!r})")
    return <unsigned int>extent


cdef unsigned int shared_bytes(object value) except? 1:
    cdef int overflow = 0
    cdef long long size = PyLong_AsLongLongAndOverflow(value, &overflow) if PyIndex_Check(value) else -1
    if size < 0 or size >> 32:
        raise ValueError(f"LaunchConfig.shmem_size must be a number of bytes (got {value!r})")
    return <unsigned int>size


cdef int require_of_device(str feature, cu.CUdevice_attribute attribute, int least) except -1:
    cdef int ordinal = current_device(), value = 0
    check(cu.cuDeviceGetAttribute(&value, attribute, ordinal))
    if value < least:
        raise CUDAError(f"{feature} are not supported on device {ordinal}")
    return 0


cdef int policy_number(object name) except -1:
    if name is None:
        return 0
    if name not in policies:
        raise ValueError(f"{name!r} is not a valid cluster_scheduling_policy_preference. Must be one of {policies}.")
    return policies.index(name) + 1


cdef int launch_priority(object value) except? -1000:
    if value is None or PyNumber_Index(value) == 0:
        return 0
    return checked_priority(value, context_of(None))


@cython.no_gc
cdef class LaunchConfig:
    """LaunchConfig(grid=None, cluster=None, block=None, shmem_size=None, is_cooperative=False, \
programmatic_stream_serialization=False, cluster_scheduling_policy_preference=None, priority=None)

    The shape of a launch. With `cluster`, `grid` counts clusters, and `cluster` counts blocks.
    """

    cdef Dimensions _grid, _block
    # The same, once they were read.
    cdef tuple _grid_tuple, _block_tuple
    # All zero without clusters.
    cdef Dimensions _cluster
    cdef unsigned int _shmem_size
    cdef bint _is_cooperative, _is_programmatic
    cdef int _priority
    # One more than the policy's number, so that 0 is none.
    cdef int _policy
    cdef object __weakref__

    def __init__(self, grid=None, cluster=None, block=None, shmem_size=None, is_cooperative=False,
                 programmatic_stream_serialization=False, cluster_scheduling_policy_preference=None, priority=None):
        set_dimensions(&self._grid, "grid", grid)
        set_dimensions(&self._block, "block", block)
        self._grid_tuple = self._block_tuple = None
        self._shmem_size = 0 if shmem_size is None else shared_bytes(shmem_size)
        if cluster is not None or self._cluster.x:
            self.cluster = cluster
        if is_cooperative or self._is_cooperative:
            self.is_cooperative = is_cooperative
        self._is_programmatic = programmatic_stream_serialization
        self._policy = policy_number(cluster_scheduling_policy_preference)
        self._priority = launch_priority(priority)

    @property
    def grid(self):
        """The number of blocks, or of clusters, in x, y and z."""
        with cython.critical_section(self):
            if self._grid_tuple is None:
                self._grid_tuple = self._grid.x, self._grid.y, self._grid.z
            return self._grid_tuple

    @grid.setter
    def grid(self, value):
        with cython.critical_section(self):
            if set_plain_dimensions(&self._grid, value):
                self._grid_tuple = <tuple>value
            else:
                set_dimensions(&self._grid, "grid", value)
                self._grid_tuple = None

    @property
    def block(self):
        """The number of a block's threads in x, y and z."""
        with cython.critical_section(self):
            if self._block_tuple is None:
                self._block_tuple = self._block.x, self._block.y, self._block.z
            return self._block_tuple

    @block.setter
    def block(self, value):
        with cython.critical_section(self):
            if set_plain_dimensions(&self._block, value):
                self._block_tuple = <tuple>value
            else:
                set_dimensions(&self._block, "block", value)
                self._block_tuple = None

    @property
    def cluster(self):
        """The number of a cluster's blocks in x, y and z, or None. Needs compute capability 9.0."""
        return (self._cluster.x, self._cluster.y, self._cluster.z) if self._cluster.x else None

    @cluster.setter
    def cluster(self, value):
        cdef Dimensions cluster = Dimensions(0, 0, 0)
        if value is not None:
            set_dimensions(&cluster, "cluster", value)
            require_of_device("thread block clusters", cu.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9)
        self._cluster = cluster

    @property
    def shmem_size(self):
        """The bytes of dynamic shared memory for each block."""
        return self._shmem_size

    @shmem_size.setter
    def shmem_size(self, value):
        self._shmem_size = 0 if value is None else shared_bytes(value)

    @property
    def is_cooperative(self):
        """Whether all blocks run at once, so that the grid can synchronise."""
        return self._is_cooperative

    @is_cooperative.setter
    def is_cooperative(self, value):
        if value:
            require_of_device("cooperative kernels", cu.CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1)
        self._is_cooperative = value

    @property
    def programmatic_stream_serialization(self):
        """Whether the kernel may start as soon as the one before it in the stream signals that it may."""
        return self._is_programmatic

    @programmatic_stream_serialization.setter
    def programmatic_stream_serialization(self, value):
        self._is_programmatic = value

    @property
    def cluster_scheduling_policy_preference(self):
        """How a cluster's blocks are placed: `DEFAULT`, `SPREAD` or `LOAD_BALANCING`. None leaves it to the kernel."""
        return policies[self._policy - 1] if self._policy else None

    @cluster_scheduling_policy_preference.setter
    def cluster_scheduling_policy_preference(self, value):
        self._policy = policy_number(value)

    @property
    def priority(self):
        """As a stream's, so lower is more urgent. With 0, the kernel has the priority of its stream."""
        return self._priority

    @priority.setter
    def priority(self, value):
        self._priority = launch_priority(value)

    @property
    def _has_attributes(self):
        return bool(self._cluster.x or self._is_cooperative or self._is_programmatic or self._policy or self._priority)

    cdef tuple fields(self):
        return (
            self.grid, self.cluster, self.block, self._shmem_size, self._is_cooperative, self._is_programmatic,
            self.cluster_scheduling_policy_preference, self._priority,
        )

    def __eq__(self, other):
        return self.fields() == (<LaunchConfig>other).fields() if isinstance(other, LaunchConfig) else NotImplemented

    def __hash__(self):
        return hash(self.fields())

    def __repr__(self):
        return (
            "LaunchConfig(grid={}, cluster={}, block={}, shmem_size={}, is_cooperative={}, "
            "programmatic_stream_serialization={}, cluster_scheduling_policy_preference={!r}, priority={})"
        ).format(*self.fields())

    def __reduce__(self):
        return type(self), self.fields()

    @cython.final
    cdef inline int to_native(self, NativeConfig *native, Handle stream) except -1:
        cdef cu.CUlaunchConfig *config = &native.config
        cdef cu.CUlaunchAttribute *attribute
        cdef Dimensions cluster = self._cluster
        memset(config, 0, sizeof(cu.CUlaunchConfig))
        config.gridDimX, config.gridDimY, config.gridDimZ = self._grid.x, self._grid.y, self._grid.z
        config.blockDimX, config.blockDimY, config.blockDimZ = self._block.x, self._block.y, self._block.z
        config.sharedMemBytes = self._shmem_size
        config.hStream = <cu.CUstream>stream.value
        if cluster.x:
            config.gridDimX = in_blocks(config.gridDimX, cluster.x)
            config.gridDimY = in_blocks(config.gridDimY, cluster.y)
            config.gridDimZ = in_blocks(config.gridDimZ, cluster.z)
            attribute = add_attribute(native, cu.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            attribute.value.clusterDim.x = cluster.x
            attribute.value.clusterDim.y = cluster.y
            attribute.value.clusterDim.z = cluster.z
        if self._is_cooperative:
            add_attribute(native, cu.CU_LAUNCH_ATTRIBUTE_COOPERATIVE).value.cooperative = 1
        if self._is_programmatic:
            attribute = add_attribute(native, cu.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            attribute.value.programmaticStreamSerializationAllowed = 1
        if self._policy:
            attribute = add_attribute(native, cu.CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
            attribute.value.clusterSchedulingPolicyPreference = <cu.CUclusterSchedulingPolicy>(self._policy - 1)
        if self._priority:
            add_attribute(native, cu.CU_LAUNCH_ATTRIBUTE_PRIORITY).value.priority = self._priority
        return 0


cdef unsigned int in_blocks(uint64_t clusters, uint64_t blocks_per_cluster) except? 0:
    if clusters * blocks_per_cluster > 0xFFFFFFFFU:
        raise ValueError("LaunchConfig.grid times LaunchConfig.cluster must fit 32 bits")
    return <unsigned int>(clusters * blocks_per_cluster)


cdef cu.CUlaunchAttribute *add_attribute(NativeConfig *native, cu.CUlaunchAttributeID kind) noexcept:
    cdef cu.CUlaunchAttribute *attribute = &native.attributes[native.config.numAttrs]
    memset(attribute, 0, sizeof(cu.CUlaunchAttribute))
    attribute.id = kind
    native.config.attrs = native.attributes
    native.config.numAttrs += 1
    return attribute
