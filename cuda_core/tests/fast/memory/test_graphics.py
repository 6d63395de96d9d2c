import numpy as np
import pytest
from cuda.core import CUDAError, GraphicsResource
from cuda.core.utils import StridedMemoryView

from cutesting.transfers import download

GL_TEXTURE_2D = 0x0DE1


def test_a_buffer_is_mapped_once_at_a_time_and_keeps_its_contents(simulator, stream):
    with GraphicsResource.from_gl_buffer(1, flags="write_discard") as resource:
        with resource.map(stream=stream) as buffer:
            buffer.fill(3, stream=stream)
            with pytest.raises(RuntimeError, match="already mapped"):
                resource.map(stream=stream)
        with pytest.raises(RuntimeError, match="not mapped"):
            resource.unmap()
        assert np.unique(download(resource.map(stream=stream), stream)).tolist() == [3]
    assert resource.is_closed and not resource.is_mapped


def test_a_view_that_is_left_over_does_not_keep_it_mapped(simulator, stream):
    with GraphicsResource.from_gl_buffer(1) as resource:
        for _ in range(2):
            with resource.map(stream=stream) as buffer:
                view = StridedMemoryView.from_buffer(buffer, (4,), dtype=np.dtype("f4"))
    calls = ["cuGraphicsUnmapResources", "cuGraphicsUnmapResources", "cuGraphicsUnregisterResource"]
    assert view.shape == (4,) and simulator.calls(*calls) == calls


def test_with_a_stream_a_block_gives_the_buffer(simulator, stream):
    with GraphicsResource.from_gl_buffer(1, stream=stream) as buffer:
        assert (buffer.size, buffer.device_id, buffer.is_host_accessible) == (4096, 0, False)


def test_an_image_has_no_address_and_is_left_unmapped(simulator, stream):
    with GraphicsResource.from_gl_image(1, GL_TEXTURE_2D) as image, pytest.raises(CUDAError, match="AS_POINTER"):
        image.map(stream=stream)


def test_what_opengl_does_not_know_is_refused(device):
    with pytest.raises(CUDAError):
        GraphicsResource.from_gl_buffer(0)
    with pytest.raises(ValueError, match="read_only"):
        GraphicsResource.from_gl_buffer(1, flags=["readonly"])
