"""Deprecated: use `cuda.bindings.runtime`."""

from cuda.bindings._deprecated import stand_in_for

stand_in_for("runtime", globals())
