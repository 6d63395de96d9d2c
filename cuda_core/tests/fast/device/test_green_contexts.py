import pytest
from cuda.bindings import driver
from cuda.core import ContextOptions, SMResourceOptions, Stream, WorkqueueResourceOptions


def smallest(device, **how):
    whole = device.resources.sm
    return whole.split(SMResourceOptions(count=min(whole.min_partition_size, whole.sm_count // 2)), **how)[0]


def test_a_split_accounts_for_every_multiprocessor(device):
    whole = device.resources.sm
    groups, rest = whole.split(SMResourceOptions([min(whole.coscheduled_alignment, whole.sm_count // 2)] * 2))
    assert len(groups) == 2 and whole.sm_count == device.properties.multiprocessor_count
    assert sum(part.sm_count for part in (*groups, rest)) == whole.sm_count
    assert driver.CUdevResource(_ptr=groups[0].handle).sm.smCount == groups[0].sm_count


def test_a_stream_has_the_resources_of_its_green_context_and_keeps_it(device, stream):
    [group] = smallest(device)
    context = device.create_context(ContextOptions([group]))
    green = context.create_stream()
    assert context.is_green and not device.context.is_green and green.context == context
    context.close()
    assert green.resources.sm.sm_count == group.sm_count < stream.resources.sm.sm_count
    assert Stream.from_handle(int(green.handle)).context.is_green


def test_a_current_context_outlasts_its_closing(simulator, device):
    context = device.create_context({"resources": smallest(device)})
    previous = device.set_current(context)
    context.close()
    assert device.create_stream().context.is_green and not simulator.calls("cuGreenCtxDestroy")
    device.set_current(previous)
    assert simulator.calls("cuGreenCtxDestroy")


def test_work_queues_are_configured_or_need_a_newer_cuda(device):
    if min(driver.CUDA_VERSION, driver.cuDriverGetVersion()[1]) < 13010:
        with pytest.raises(RuntimeError, match=r"CUDA (driver )?13\.1"):
            _ = device.resources.workqueue
        return
    queues = device.resources.workqueue
    queues.configure(WorkqueueResourceOptions("green_ctx_balanced", 2))
    given = device.create_context({"resources": [*smallest(device), queues]}).resources.workqueue
    assert (given.sharing_scope, given.concurrency_limit, given.device) == ("green_ctx_balanced", 2, device)


def test_wrong_requests_are_refused(device):
    with pytest.raises(ValueError, match=r"dry.run"):
        device.create_context({"resources": smallest(device, dry_run=True)})
    with pytest.raises(ValueError, match="resources"):
        device.create_context()
    with pytest.raises(TypeError, match=r"[rR]esource"):
        device.create_context({"resources": [1]})
    with pytest.raises(ValueError, match="backfill has length 1"):
        device.resources.sm.split(SMResourceOptions([2, 2], backfill=[True]))
