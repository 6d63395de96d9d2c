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
    # What stands in for a reading of None, and the name under which the instance keeps a value that cannot change.
    cdef public object unknown, kept_as

    def __get__(self, AttributesBase instance, owner):
        if instance is None:
            return self
        if instance.read == NULL:
            raise RuntimeError(f"{type(instance).__name__} objects cannot be instantiated directly")
        with cython.critical_section(instance):
            subject = instance.subject
        value = instance.read(subject, self.number, instance.device)
        if value is None:
            value = self.unknown
        if self.kind is not int:
            value = bool(value)
        if self.kept_as is not None:
            # Python finds it there from now on, before it asks the class.
            instance.__dict__[self.kept_as] = value
        return value
