"""What each kind of parameter is in the tables, and in a signature."""

from dataclasses import dataclass, replace

from cubindgen.errors import GeneratorError
from cubindgen.headers.model import Number, Pointer
from cubindgen.plan.model import ADDRESS, INT, STRING, Call, Field, Flag, Kind, Module, Role, Shape, number_shape

INTPTR = Number("intptr_t", 8, True)
_STR = Shape(Kind.STR, "const char *", "const char *")
_CHAR = number_shape(Number("char", 1, True))


@dataclass(frozen=True)
class Parameter:
    field: Field
    annotation: str


def item(shape: Shape) -> str:
    """The expression for a struct's class, or for a numpy type code."""
    if shape.kind is Kind.RECORD:
        return shape.family.name
    ctype = _number(shape)
    return repr(f"{'f' if ctype.floating else 'i' if ctype.signed else 'u'}{ctype.size}")


def _number(shape: Shape) -> Number:
    return shape.number or (INT if shape.kind is Kind.ENUM else INTPTR)


def in_tables(shape: Shape) -> Shape:
    """Enums, handles and pointers are plain integers in this convention, and a struct is known by its class's name."""
    if shape.kind is Kind.RECORD:
        return Shape(Kind.STRUCTS, shape.family.name, shape.c_type)
    return _STR if shape is STRING else number_shape(_number(shape))


def is_text(member: Field) -> bool:
    shape = member.shape
    return shape.kind is Kind.TEXT or (shape.kind is Kind.BYTES and (shape.element or shape).name == "char")


def parameter(module: Module, call: Call, param: Field) -> Parameter:
    shape, count = param.shape, call.params[param.count - 1] if param.count else None
    is_struct = shape.kind is Kind.RECORD
    cls = shape.family.name if is_struct and shape.family.name in module.classes else ""
    scalar = "str" if shape is STRING else {Kind.FLOAT: "float", Kind.BOOL: "bool"}.get(shape.kind, "int")
    plain = replace(param, shape=in_tables(shape))
    match param.role:
        case Role.IN if shape is ADDRESS and param.flags is Flag.NONE:
            return Parameter(replace(param, shape=hidden_count(module, call, param), role=Role.INOUT), scalar)
        case Role.IN if not is_struct:
            return Parameter(param if shape is ADDRESS else plain, scalar)
        case Role.IN_LIST if not is_struct:
            return Parameter(plain, "_Sequence[str] | int" if shape is STRING else f"_Sequence[{scalar}]")
        case Role.BUFFER:
            return Parameter(replace(param, shape=ADDRESS), "_Buffer | int")
        case Role.REF if cls:
            return Parameter(plain if count and count.role is Role.IN else replace(plain, count=0), "_Address")
        case Role.REF:
            return Parameter(Field(param.name, number_shape(INTPTR), flags=Flag.TAKEN, former=param.former), "_Address")
        case Role.INOUT if not is_struct:
            return Parameter(plain, scalar)
        case Role.OUT if cls or not is_struct:
            return Parameter(plain, cls or scalar)
        case Role.OUT_TEXT if not param.sizer:
            return Parameter(_allocated(replace(param, shape=_CHAR), count), "str")
        case Role.OUT_LIST if not param.sizer and (cls or not is_struct):
            return Parameter(_allocated(plain, count), cls or "_Numbers")
    raise GeneratorError(
        f"the direct convention cannot pass {param.name} of {call.function.name} in that way. "
        "Give it another role or length, or give the function a wrapper."
    )


def hidden_count(module: Module, call: Call, param: Field) -> Shape:
    """What a count that C takes by pointer is."""
    ctype = call.function.params[call.params.index(param)].type
    target = module.api.resolve(ctype.to) if isinstance(ctype, Pointer) else None
    return number_shape(target if isinstance(target, Number) else INT)


def _allocated(field: Field, count: Field | None) -> Field:
    """Its length is fixed, or the caller's to say, or the library's."""
    if count is None or Flag.TAKEN in count.flags:
        return field
    return replace(field, count=0) if field.extra else replace(field, flags=field.flags | Flag.GROWN)
