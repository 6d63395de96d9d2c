"""How generated C calls a library's function. All pointers are passed alike, so that functions can share code."""

from cubindgen.headers.model import Api, CType, EnumRef, Pointer, Signature, Void
from cubindgen.plan.model import INT


def passed_as(api: Api, ctype: CType) -> CType:
    resolved = api.resolve(ctype)
    if isinstance(resolved, Pointer | Signature):
        return Pointer(Void())
    return INT if isinstance(resolved, EnumRef) else resolved
