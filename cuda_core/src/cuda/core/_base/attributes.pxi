# What is compiled of attributes.py.

cdef class AttributesBase:
    def _on(self, int device):
        cdef AttributesBase other = new_attributes(type(self), self.read, self.subject)
        other.device = device
        return other


cdef object new_attributes(object cls, Read read, object subject):
    cdef AttributesBase attributes = new_instance(cls, ())
    attributes.read, attributes.subject, attributes.device = read, subject, -1
    return attributes


cdef class AttributeBase:
    cdef public int number
    cdef public object kind

    def __get__(self, AttributesBase instance, owner):
        if instance is None:
            return self
        if instance.read == NULL:
            raise RuntimeError(f"{type(instance).__name__} objects cannot be instantiated directly")
        value = instance.read(instance.subject, self.number, instance.device)
        return value if self.kind is int else bool(value)
