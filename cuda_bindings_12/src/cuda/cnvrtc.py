"""Deprecated: cimport `cuda.bindings.cynvrtc`. Extensions compiled against this name find its functions here."""

from cuda.bindings.cynvrtc import __pyx_capi__ as __pyx_capi__
