"""Deprecated: cimport `cuda.bindings.cyruntime`. Extensions compiled against this name find its functions here."""

from cuda.bindings.cyruntime import __pyx_capi__ as __pyx_capi__
