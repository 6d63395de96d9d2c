"""The driver calls that are off the launch path. Handles cross as addresses, which the caller keeps valid."""

include "common.pxi"

include "versioned.pxi"
include "driver/devices.pxi"
include "driver/memory.pxi"
include "driver/libraries.pxi"
include "driver/captures.pxi"
include "driver/graphs.pxi"
