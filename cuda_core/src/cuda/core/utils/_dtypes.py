"""NumPy's dtypes and DLPack's types. NumPy is imported only once a dtype is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy

# DLPack's type codes, by NumPy's kinds.
_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_BFLOAT16 = (4, 16, 1)


def as_dtype(description: Any) -> numpy.dtype[Any]:
    import numpy

    dtype: numpy.dtype[Any] = numpy.dtype(description)
    return dtype


def interface_dtype(typestr: str, descr: list[tuple[Any, ...]] | None) -> numpy.dtype[Any]:
    is_struct = typestr[1:2] == "V" and any(field[0] for field in descr or ())
    return as_dtype(descr if is_struct else typestr)


def from_dlpack_type(dlpack_type: tuple[int, int, int]) -> numpy.dtype[Any]:
    code, bits, lanes = dlpack_type
    if dlpack_type == _BFLOAT16:
        try:
            from ml_dtypes import bfloat16  # type: ignore[import-not-found, unused-ignore]
        except ImportError:
            raise NotImplementedError("NumPy has no bfloat16 of its own. Install ml_dtypes.") from None
        return as_dtype(bfloat16)
    kind = next((kind for kind, known in _CODES.items() if known == code), None)
    if kind is None or lanes != 1 or bits % 8:
        raise TypeError(f"NumPy has no dtype for DLPack's type code {code} with {bits} bits and {lanes} lanes")
    return as_dtype(f"{kind}{bits // 8}")


def to_dlpack_type(dtype: numpy.dtype[Any] | None) -> tuple[int, int, int]:
    if dtype is not None and dtype.name == "bfloat16":
        return _BFLOAT16
    # A long double is no IEEE type of its size.
    if dtype is None or dtype.kind not in _CODES or not dtype.isnative or dtype.char in "gG":
        raise BufferError(f"DLPack cannot describe the dtype {dtype}")
    return _CODES[dtype.kind], dtype.itemsize * 8, 1
