"""A device's attributes, by the lower-case names of CUdevice_attribute."""

from __future__ import annotations

from cuda.core._base.attributes import Attribute, Attributes, Value
from cuda.core._device._native import read_from_device


class _Property(Attribute[Value]):
    """`unknown` stands in where the driver is older than the attribute."""

    def __init__(self, number: int, kind: type[Value], doc: str, *, changes: bool = False, unknown: int = 0) -> None:
        self.number, self.kind, self.__doc__, self.changes, self.unknown = number, kind, doc, changes, unknown

    def __set_name__(self, owner: type, name: str) -> None:
        self.kept_as = None if self.changes else name


class DeviceProperties(Attributes):
    """The driver's attributes of a device. One that is newer than the driver reads as 0, False or -1."""

    # The numbers are the driver's ABI, so the half for an older CUDA can ask a newer driver for all of them.
    _ordinal: int

    def __init__(self, ordinal: int) -> None:
        vars(self)["_ordinal"] = ordinal
        read_from_device(self, ordinal)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a device's properties are read-only, so {name} cannot be set")

    def __reduce__(self) -> tuple[type[DeviceProperties], tuple[int]]:
        return DeviceProperties, (self._ordinal,)

    def __setstate__(self, state: tuple[None, dict[str, int]]) -> None:
        """For pickles of the first release."""
        DeviceProperties.__init__(self, state[1]["_ordinal"])

    max_threads_per_block = _Property(1, int, "Threads in a block, at most.")
    max_block_dim_x = _Property(2, int, "A block's largest size along x.")
    max_block_dim_y = _Property(3, int, "A block's largest size along y.")
    max_block_dim_z = _Property(4, int, "A block's largest size along z.")
    max_grid_dim_x = _Property(5, int, "A grid's largest size along x.")
    max_grid_dim_y = _Property(6, int, "A grid's largest size along y.")
    max_grid_dim_z = _Property(7, int, "A grid's largest size along z.")
    max_shared_memory_per_block = _Property(8, int, "Bytes of shared memory that a block gets without asking for more.")
    total_constant_memory = _Property(9, int, "Bytes of `__constant__` memory.")
    warp_size = _Property(10, int, "Threads in a warp.")
    max_pitch = _Property(11, int, "The largest pitch of a 2D copy, in bytes.")
    max_registers_per_block = _Property(12, int, "32-bit registers that a block may use.")
    clock_rate = _Property(13, int, "The multiprocessors' usual clock, in kHz.", changes=True)
    texture_alignment = _Property(14, int, "The alignment of a texture's address, in bytes.")
    gpu_overlap = _Property(15, bool, "Whether a copy can run beside a kernel.")
    multiprocessor_count = _Property(16, int, "How many multiprocessors it has.")
    kernel_exec_timeout = _Property(17, bool, "Whether a watchdog ends long kernels.", changes=True)
    integrated = _Property(18, bool, "Whether it shares the host's memory chips.")
    can_map_host_memory = _Property(19, bool, "Whether kernels can use page-locked host memory.")
    compute_mode = _Property(20, int, "Who may make contexts, as a CUcomputemode.", changes=True)
    maximum_texture1d_width = _Property(21, int, "A 1D texture's limit of width.")
    maximum_texture2d_width = _Property(22, int, "A 2D texture's limit of width.")
    maximum_texture2d_height = _Property(23, int, "A 2D texture's limit of height.")
    maximum_texture3d_width = _Property(24, int, "A 3D texture's limit of width.")
    maximum_texture3d_height = _Property(25, int, "A 3D texture's limit of height.")
    maximum_texture3d_depth = _Property(26, int, "A 3D texture's limit of depth.")
    maximum_texture2d_layered_width = _Property(27, int, "A layered 2D texture's limit of width.")
    maximum_texture2d_layered_height = _Property(28, int, "A layered 2D texture's limit of height.")
    maximum_texture2d_layered_layers = _Property(29, int, "The most layers of a 2D texture.")
    surface_alignment = _Property(30, int, "The alignment of a surface's address, in bytes.")
    concurrent_kernels = _Property(31, bool, "Whether a context's kernels can run side by side.")
    ecc_enabled = _Property(32, bool, "Whether its memory corrects errors.")
    pci_bus_id = _Property(33, int, "The bus in its PCI address.")
    pci_device_id = _Property(34, int, "The slot in its PCI address.")
    tcc_driver = _Property(35, bool, "Whether Windows drives it in TCC mode.")
    memory_clock_rate = _Property(36, int, "The memory's top clock, in kHz.", changes=True)
    global_memory_bus_width = _Property(37, int, "The memory bus's width, in bits.")
    l2_cache_size = _Property(38, int, "Bytes of L2 cache.")
    max_threads_per_multiprocessor = _Property(39, int, "Threads that fit a multiprocessor at once.")
    async_engine_count = _Property(40, int, "How many copy engines it has.")
    unified_addressing = _Property(41, bool, "Whether it shares one address space with the host.")
    maximum_texture1d_layered_width = _Property(42, int, "A layered 1D texture's limit of width.")
    maximum_texture1d_layered_layers = _Property(43, int, "The most layers of a 1D texture.")
    can_tex2d_gather = _Property(44, bool, "Deprecated: whether 2D textures can gather.")
    maximum_texture2d_gather_width = _Property(45, int, "A gather 2D texture's limit of width.")
    maximum_texture2d_gather_height = _Property(46, int, "A gather 2D texture's limit of height.")
    maximum_texture3d_width_alternate = _Property(47, int, "A 3D texture's other limit of width.")
    maximum_texture3d_height_alternate = _Property(48, int, "A 3D texture's other limit of height.")
    maximum_texture3d_depth_alternate = _Property(49, int, "A 3D texture's other limit of depth.")
    pci_domain_id = _Property(50, int, "The domain in its PCI address.")
    texture_pitch_alignment = _Property(51, int, "The alignment of a 2D texture's pitch, in bytes.")
    maximum_texturecubemap_width = _Property(52, int, "A cubemap texture's limit of width.")
    maximum_texturecubemap_layered_width = _Property(53, int, "A layered cubemap texture's limit of width.")
    maximum_texturecubemap_layered_layers = _Property(54, int, "The most layers of a cubemap texture.")
    maximum_surface1d_width = _Property(55, int, "A 1D surface's limit of width.")
    maximum_surface2d_width = _Property(56, int, "A 2D surface's limit of width.")
    maximum_surface2d_height = _Property(57, int, "A 2D surface's limit of height.")
    maximum_surface3d_width = _Property(58, int, "A 3D surface's limit of width.")
    maximum_surface3d_height = _Property(59, int, "A 3D surface's limit of height.")
    maximum_surface3d_depth = _Property(60, int, "A 3D surface's limit of depth.")
    maximum_surface1d_layered_width = _Property(61, int, "A layered 1D surface's limit of width.")
    maximum_surface1d_layered_layers = _Property(62, int, "The most layers of a 1D surface.")
    maximum_surface2d_layered_width = _Property(63, int, "A layered 2D surface's limit of width.")
    maximum_surface2d_layered_height = _Property(64, int, "A layered 2D surface's limit of height.")
    maximum_surface2d_layered_layers = _Property(65, int, "The most layers of a 2D surface.")
    maximum_surfacecubemap_width = _Property(66, int, "A cubemap surface's limit of width.")
    maximum_surfacecubemap_layered_width = _Property(67, int, "A layered cubemap surface's limit of width.")
    maximum_surfacecubemap_layered_layers = _Property(68, int, "The most layers of a cubemap surface.")
    maximum_texture1d_linear_width = _Property(69, int, "A linear 1D texture's limit of width.")
    maximum_texture2d_linear_width = _Property(70, int, "A linear 2D texture's limit of width.")
    maximum_texture2d_linear_height = _Property(71, int, "A linear 2D texture's limit of height.")
    maximum_texture2d_linear_pitch = _Property(72, int, "A linear 2D texture's limit of pitch.")
    maximum_texture2d_mipmapped_width = _Property(73, int, "A mipmapped 2D texture's limit of width.")
    maximum_texture2d_mipmapped_height = _Property(74, int, "A mipmapped 2D texture's limit of height.")
    compute_capability_major = _Property(75, int, "The first number of its compute capability.")
    compute_capability_minor = _Property(76, int, "The second number of its compute capability.")
    maximum_texture1d_mipmapped_width = _Property(77, int, "A mipmapped 1D texture's limit of width.")
    stream_priorities_supported = _Property(78, bool, "Whether streams can have priorities.")
    global_l1_cache_supported = _Property(79, bool, "Whether L1 can cache global memory.")
    local_l1_cache_supported = _Property(80, bool, "Whether L1 can cache local memory.")
    max_shared_memory_per_multiprocessor = _Property(
        81, int, "Bytes of shared memory for all blocks on a multiprocessor."
    )
    max_registers_per_multiprocessor = _Property(82, int, "32-bit registers for all blocks on a multiprocessor.")
    managed_memory = _Property(83, bool, "Whether it can allocate managed memory.")
    multi_gpu_board = _Property(84, bool, "Whether its board has other GPUs.")
    multi_gpu_board_group_id = _Property(85, int, "A number that the GPUs of one board share.")
    host_native_atomic_supported = _Property(86, bool, "Whether its link to the host does all atomics.")
    single_to_double_precision_perf_ratio = _Property(
        87, int, "How many times faster float is than double.", changes=True
    )
    pageable_memory_access = _Property(88, bool, "Whether kernels can use ordinary host memory.")
    concurrent_managed_access = _Property(89, bool, "Whether it and the host can use managed memory at once.")
    compute_preemption_supported = _Property(90, bool, "Whether a running kernel can be interrupted.")
    can_use_host_pointer_for_registered_mem = _Property(91, bool, "Whether registered memory keeps its address.")
    cooperative_launch = _Property(95, bool, "Whether it has cooperative launches.")
    max_shared_memory_per_block_optin = _Property(97, int, "Bytes of shared memory that a block can ask for.")
    can_flush_remote_writes = _Property(98, bool, "Whether a stream can flush others' writes.")
    host_register_supported = _Property(99, bool, "Whether host memory can be page-locked in place.")
    pageable_memory_access_uses_host_page_tables = _Property(100, bool, "Whether it walks the host's page tables.")
    direct_managed_mem_access_from_host = _Property(101, bool, "Whether the host reads its managed pages in place.")
    virtual_memory_management_supported = _Property(102, bool, "Whether addresses can be reserved and mapped.")
    handle_type_posix_file_descriptor_supported = _Property(
        103, bool, "Whether memory can be shared as a file descriptor."
    )
    handle_type_win32_handle_supported = _Property(104, bool, "Whether memory can be shared as an NT handle.")
    handle_type_win32_kmt_handle_supported = _Property(105, bool, "Whether memory can be shared as a KMT handle.")
    max_blocks_per_multiprocessor = _Property(106, int, "Blocks that fit a multiprocessor at once.")
    generic_compression_supported = _Property(107, bool, "Whether allocations can be compressed.")
    max_persisting_l2_cache_size = _Property(108, int, "Bytes of L2 that can be set aside for persisting data.")
    max_access_policy_window_size = _Property(109, int, "The largest access policy window, in bytes.")
    gpu_direct_rdma_with_cuda_vmm_supported = _Property(110, bool, "Whether RDMA works on virtual memory.")
    reserved_shared_memory_per_block = _Property(111, int, "Bytes of a block's shared memory that the driver takes.")
    sparse_cuda_array_supported = _Property(112, bool, "Whether arrays can be sparse.")
    read_only_host_register_supported = _Property(113, bool, "Whether read-only host memory can be registered.")
    timeline_semaphore_interop_supported = _Property(114, bool, "Whether it can import timeline semaphores.")
    memory_pools_supported = _Property(115, bool, "Whether it has stream-ordered pools.")
    gpu_direct_rdma_supported = _Property(116, bool, "Whether other PCI devices can use its memory.")
    gpu_direct_rdma_flush_writes_options = _Property(117, int, "How RDMA writes can be flushed, as a mask.")
    gpu_direct_rdma_writes_ordering = _Property(118, int, "Who sees RDMA writes in order without a flush.")
    mempool_supported_handle_types = _Property(119, int, "How a pool can be shared, as a mask of handle types.")
    cluster_launch = _Property(120, bool, "Whether it has clusters of blocks.")
    deferred_mapping_cuda_array_supported = _Property(121, bool, "Whether an array can get its memory later.")
    can_use_64_bit_stream_mem_ops = _Property(122, bool, "Whether a stream can write and await 64-bit values.")
    can_use_stream_wait_value_nor = _Property(123, bool, "Whether a stream can await a value with NOR.")
    dma_buf_supported = _Property(124, bool, "Whether its memory can be shared as a dma-buf.")
    ipc_event_supported = _Property(125, bool, "Whether events can be shared with other processes.")
    mem_sync_domain_count = _Property(126, int, "How many memory synchronisation domains it has.")
    tensor_map_access_supported = _Property(127, bool, "Whether it has tensor maps.")
    handle_type_fabric_supported = _Property(128, bool, "Whether memory can be shared as a fabric handle.")
    unified_function_pointers = _Property(129, bool, "Whether a function pointer holds on all devices.")
    numa_config = _Property(130, int, "Whether it is a NUMA node, as a CUdeviceNumaConfig.")
    numa_id = _Property(131, int, "The NUMA node that its memory is, or -1.", unknown=-1)
    multicast_supported = _Property(132, bool, "Whether it has multicast objects.")
    mps_enabled = _Property(133, bool, "Whether its contexts are shared through MPS.")
    host_numa_id = _Property(134, int, "The nearest NUMA node of the host, or -1.", unknown=-1)
    d3d12_cig_supported = _Property(135, bool, "Whether a context can run inside Direct3D 12.")
    mem_decompress_algorithm_mask = _Property(136, int, "What it can decompress, as a mask.")
    mem_decompress_maximum_length = _Property(137, int, "The largest decompression, in bytes.")
    vulkan_cig_supported = _Property(138, bool, "Whether a context can run inside Vulkan.")
    gpu_pci_device_id = _Property(139, int, "The PCI numbers of the chip's model and maker.")
    gpu_pci_subsystem_id = _Property(140, int, "The PCI numbers of the board's model and maker.")
    host_numa_virtual_memory_management_supported = _Property(
        141, bool, "Whether virtual memory can lie on a host node."
    )
    host_numa_memory_pools_supported = _Property(142, bool, "Whether a pool can lie on a host NUMA node.")
    host_numa_multinode_ipc_supported = _Property(143, bool, "Whether other machines can share such memory.")
    host_memory_pools_supported = _Property(144, bool, "Whether a pool can lie on the host.")
    host_virtual_memory_management_supported = _Property(145, bool, "Whether virtual memory can lie on the host.")
    host_alloc_dma_buf_supported = _Property(146, bool, "Whether page-locked memory can be shared as a dma-buf.")
    only_partial_host_native_atomic_supported = _Property(
        147, bool, "Whether its link to the host does only some atomics."
    )
