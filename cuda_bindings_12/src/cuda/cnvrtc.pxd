# Deprecated: cimport cuda.bindings.cynvrtc.
from cuda.bindings.cynvrtc cimport *
