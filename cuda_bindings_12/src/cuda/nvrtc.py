"""Deprecated: use `cuda.bindings.nvrtc`."""

from cuda.bindings._deprecated import stand_in_for

stand_in_for("nvrtc", globals())
