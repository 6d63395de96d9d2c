from typing_extensions import Self

def device_count() -> int: ...

class Handle:
    @property
    def address(self) -> int: ...

class Resource: ...

class AttributesBase:
    def _on(self, device: int) -> Self: ...

class AttributeBase:
    number: int
    kind: type[int]
    unknown: int
    kept_as: str | None
