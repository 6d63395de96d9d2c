"""Deprecated: cimport `cuda.bindings.cydriver`. Extensions compiled against this name find its functions here."""

from cuda.bindings.cydriver import __pyx_capi__ as __pyx_capi__
