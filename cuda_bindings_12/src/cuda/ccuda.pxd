# Deprecated: cimport cuda.bindings.cydriver.
from cuda.bindings.cydriver cimport *
