"""Clocks and performance states. State 0 is the fastest, and 15 the slowest."""

from __future__ import annotations

from cuda.bindings import nvml
from cuda.core.system._nvml import Codes, Items, Local, Wrapper, flag, number
from cuda.core.system.typing import ClockId, ClocksEventReasons, ClockType

PSTATES = range(16)
REASONS = Codes(ClocksEventReasons, (0, *(1 << bit for bit in range(11))))
_TYPES = Codes(ClockType, range(4))
_IDS = Codes(ClockId, (0, 3))


def _checked(pstate: int) -> int:
    if pstate not in PSTATES:
        raise ValueError(f"a performance state is a number from 0 to 15, not {pstate!r}")
    return pstate


class ClockOffsets(Wrapper):
    """How far a clock is tuned from its default, in MHz."""

    clock_offset_mhz = number("clock_offset_m_hz", "The present offset.")
    min_offset_mhz = number("min_clock_offset_m_hz", "The least that is allowed.")
    max_offset_mhz = number("max_clock_offset_m_hz", "The most that is allowed.")


class ClockInfo(Local):
    """One clock of a GPU."""

    def __init__(self, handle: int, clock_type: ClockType | str) -> None:
        self._clock = handle, _TYPES.code(clock_type)

    def get_current_mhz(self, clock_id: ClockId | str = ClockId.CURRENT) -> int:
        """Its speed now, or another that `clock_id` names."""
        return nvml.device_get_clock(*self._clock, _IDS.code(clock_id))

    def get_max_mhz(self) -> int:
        """Its highest speed."""
        return nvml.device_get_max_clock_info(*self._clock)

    def get_max_customer_boost_mhz(self) -> int:
        """The highest boost that the board's maker allows."""
        return nvml.device_get_max_customer_boost_clock(*self._clock)

    def get_min_max_clock_of_pstate_mhz(self, pstate: int) -> tuple[int, int]:
        """Its lowest and highest speed in a performance state."""
        return nvml.device_get_min_max_clock_of_p_state(*self._clock, _checked(pstate))

    def get_offsets(self, pstate: int) -> ClockOffsets:
        """Its tuning in a performance state."""
        return ClockOffsets(nvml.device_get_clock_offsets(*self._clock, _checked(pstate)))


class GpuDynamicPstatesUtilization(Wrapper):
    """The load on one part of the GPU, from which the driver chooses a performance state."""

    is_present = flag(lambda load: load.b_is_present, "Whether the GPU has this part.")
    percentage = number("percentage", "How much of the last second it was busy.")
    inc_threshold = number("inc_threshold", "The percentage above which the GPU may speed up.")
    dec_threshold = number("dec_threshold", "The percentage below which the GPU may slow down.")


class GpuDynamicPstatesInfo(Items[GpuDynamicPstatesUtilization]):
    """The loads on the graphics engine, the frame buffer, the video engine and the bus, and then unused entries."""
