import numpy as np
import pytest
from cuda.core import LaunchConfig, Program, launch
from cuda.core._tensor_map import TensorMapSwizzle
from cuda.core.texture import OpaqueArrayOptions, ResourceDescriptor
from cuda.core.utils import StridedMemoryView

from cutesting.transfers import download, upload, zeros


@pytest.mark.parametrize(
    ("shape", "dtype", "channels"), [((5,), "int8", 1), ((3, 2), np.float16, 4), ((2, 3, 4), np.dtype("uint32"), 2)]
)
def test_an_array_gives_back_what_it_was_given(device, stream, shape, dtype, channels):
    data = np.arange(np.prod(shape) * channels).astype(dtype)
    with device.create_opaque_array(OpaqueArrayOptions(shape, dtype, channels)) as array:
        assert (array.size_bytes, array.format, array.shape) == (data.nbytes, data.dtype.name, shape)
        array.copy_from(data, stream=stream)
        assert download(array.copy_to(zeros(data.nbytes, stream), stream=stream), stream, dtype) == data.tolist()
        with pytest.raises(ValueError, match="smaller"):
            array.copy_from(data[1:], stream=stream)
        with pytest.raises(BufferError, match="writable"):
            array.copy_to(data.tobytes(), stream=stream)


def test_a_level_and_a_texture_keep_their_mipmap(device, stream):
    options = {"shape": (8, 2), "format": "uint8", "num_channels": 1, "num_levels": 3, "is_surface_load_store": True}
    with device.create_mipmapped_array(options) as mipmap:
        level = mipmap.get_level(2)
        texture = device.create_texture_object(resource=ResourceDescriptor.from_mipmapped_array(mipmap))
    surface = device.create_surface_object(resource=ResourceDescriptor.from_opaque_array(level))
    level.copy_from(upload(np.uint8([7, 8]), stream), stream=stream)
    answer = level.copy_to(bytearray(2), stream=stream)
    stream.sync()
    assert (level.shape, list(answer), surface.device, texture.options.filter_mode) == ((2, 1), [7, 8], device, "point")


def test_a_texture_is_a_kernel_argument_and_keeps_its_buffer(simulator, device, stream):
    source = 'extern "C" __global__ void read(cudaTextureObject_t) {}'
    kernel = Program(source, "c++").compile("cubin").get_kernel("read")
    with zeros(256, stream) as buffer:
        item = {"format": "float32", "num_channels": 1}
        rows = ResourceDescriptor.from_pitch2d(buffer, **item, width=3, height=8, pitch_bytes=32)
        line = ResourceDescriptor.from_linear(buffer, **item)
        assert (rows.kind, rows.width, rows.size_bytes, line.size_bytes) == ("pitch2d", 3, None, 256)
        options = {"address_mode": ("wrap", "border"), "border_color": (0, 0, 0, 1)}
        textures = [device.create_texture_object(resource=each, options=options) for each in (rows, line)]
        with pytest.raises(ValueError, match=r"[aA]rray"):
            device.create_surface_object(resource=line)
    launch(stream, LaunchConfig(grid=1, block=1), kernel, textures[0])
    stream.sync()
    assert simulator.launches()[0].arguments == [textures[0].handle.to_bytes(8, "little").hex()]
    textures[0].close()
    with pytest.raises(RuntimeError, match="closed"):
        launch(stream, LaunchConfig(grid=1, block=1), kernel, textures[0])


@pytest.mark.parametrize("wrong", [((0,), "int8", 1), ((1,) * 4, "int8", 1), ((1,), float, 1), ((1,), "int8", 3)])
def test_a_wrong_array_is_refused(device, wrong):
    with pytest.raises(ValueError):
        device.create_opaque_array(OpaqueArrayOptions(*wrong))


def matrix(stream, shape=(8, 64)):
    return StridedMemoryView.from_buffer(zeros(2048, stream), shape, dtype=np.dtype("float32"))


def test_a_tensor_map_counts_axes_from_the_innermost(simulator, stream):
    first, second = matrix(stream), matrix(stream)
    tiles = first.as_tensor_map((2, 16), swizzle=TensorMapSwizzle.SWIZZLE_64B)
    source = 'struct Map { long long words[16]; }; extern "C" __global__ void read(Map) {}'
    kernel = Program(source, "c++").compile("cubin").get_kernel("read")
    for _ in range(2):
        launch(stream, LaunchConfig(grid=1, block=1), kernel, tiles)
        tiles.replace_address(second)
    stream.sync()
    seen = [np.frombuffer(bytes.fromhex(each.arguments[0]), np.uint64)[:7].tolist() for each in simulator.launches()]
    assert seen == [[view.ptr, 64, 0, 16, 8, 256, 2] for view in (first, second)]


def test_a_wrong_tensor_map_is_refused(device, stream):
    if not device.properties.tensor_map_access_supported:
        pytest.skip("needs compute capability 9.0")
    with pytest.raises(ValueError, match="box_dim"):
        matrix(stream).as_tensor_map((16,))
    with pytest.raises(ValueError, match="16"):
        matrix(stream, (8, 3)).as_tensor_map((1, 1))
    with pytest.raises(TypeError, match="swizzle"):
        matrix(stream).as_tensor_map((2, 16), swizzle="64B")
    with pytest.raises(TypeError, match="not both"):
        matrix(stream).as_tensor_map((2, 16), options={"box_dim": (2, 16)})
