"""Generates the Cython, C tables and stubs of `cuda.bindings` from a toolkit's headers."""
