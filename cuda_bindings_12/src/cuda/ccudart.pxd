# Deprecated: cimport cuda.bindings.cyruntime.
from cuda.bindings.cyruntime cimport *
