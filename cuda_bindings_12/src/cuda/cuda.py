"""Deprecated: use `cuda.bindings.driver`."""

from cuda.bindings._deprecated import stand_in_for

stand_in_for("driver", globals())
