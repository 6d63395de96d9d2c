"""What the suites of cuda.bindings share.

`headers`, `echo_source` and `echo_build` need cubindgen, libclang and a C compiler. The other modules need none of
them, so that GPU tests run on a machine that has only Python.
"""
