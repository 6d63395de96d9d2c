"""PRIVATE NAMES KEPT FOR CLIENTS. Nothing in these bindings uses this package.

It holds the names that are private in NVIDIA's cuda-bindings, but that published clients import all the same.

- cuda-core: `nvjitlink._inspect_function_pointer`, `nvvm._inspect_function_pointer` and `_fast_enum.FastEnum`. It
  also reads `cuda.bindings._version.__version_tuple__`, which the build writes.
- numba-cuda: `utils.NotSupportedError`, `_fast_enum.FastEnum` and `_fast_enum.FastEnumMetaclass`.
"""
