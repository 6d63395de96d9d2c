"""PRIVATE NAMES KEPT FOR CLIENTS. Nothing in these bindings uses this package.

It holds the names that are private in NVIDIA's cuda-bindings, but that published clients import all the same.

| Name                                                | Imported by           |
|-----------------------------------------------------|-----------------------|
| `nvjitlink._inspect_function_pointer`               | cuda-core             |
| `nvvm._inspect_function_pointer`                    | cuda-core             |
| `utils.NotSupportedError`                           | numba-cuda            |
| `_fast_enum.FastEnum`, `_fast_enum.FastEnumMetaclass` | cuda-core, numba-cuda |
"""
