# The structures of DLPack 1.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef void (*Deleter)(void *) noexcept nogil

cdef enum DeviceType:
    CPU = 1
    CUDA = 2
    CUDA_HOST = 3
    CUDA_MANAGED = 13

ctypedef struct DataType:
    uint8_t code
    uint8_t bits
    uint16_t lanes

ctypedef struct Tensor:
    void *data
    int32_t device_type
    int32_t device_id
    int32_t ndim
    DataType dtype
    int64_t *shape
    int64_t *strides
    uint64_t byte_offset

ctypedef struct Unversioned:
    Tensor tensor
    void *manager
    Deleter deleter

ctypedef struct Versioned:
    uint32_t major
    uint32_t minor
    void *manager
    Deleter deleter
    uint64_t flags
    Tensor tensor

cdef enum:
    READ_ONLY = 1

ctypedef void (*SetError)(void *context, const char *kind, const char *message) noexcept nogil

# What a type's `__dlpack_c_exchange_api__` points to, since DLPack 1.3. All but the first function need the GIL.
ctypedef struct ExchangeTable:
    uint32_t major
    uint32_t minor
    void *older_table
    int (*allocate)(Tensor *prototype, Versioned **out, void *context, SetError set_error) noexcept nogil
    int (*export)(object source, Versioned **out) except -1
    int (*adopt)(Versioned *tensor, void **out) except -1
    int (*lend)(object source, Tensor *out) except -1
    int (*current_stream)(int32_t device_type, int32_t device_id, void **out) except -1
