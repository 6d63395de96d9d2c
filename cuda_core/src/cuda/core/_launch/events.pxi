cdef class Event(Resource):
    """A point in a stream. `end - start` is the time between two events, in milliseconds."""

    def close(self):
        """Destroys the event. Work that waits for it is not affected."""
        self.drop()

    def sync(self):
        """Waits until the work before the event is done."""
        cdef Handle event = held_by(self)
        with nogil:
            check(cu.cuEventSynchronize(<cu.CUevent>event.value))
        release_payloads()

    def __sub__(self, other):
        if type(other) is not Event and not isinstance(other, Event):
            return NotImplemented
        cdef Handle end = held_by(self), start = held_by(<Event>other)
        cdef float milliseconds = 0
        cdef cu.CUresult status
        if (self._detail | (<Event>other)._detail) & cu.CU_EVENT_DISABLE_TIMING:
            raise RuntimeError(
                "Both Events must be created with timing enabled in order to subtract them; "
                "use EventOptions(timing_enabled=True)."
            )
        with nogil:
            status = cu.cuEventElapsedTime(&milliseconds, <cu.CUevent>start.value, <cu.CUevent>end.value)
        if status == cu.CUDA_ERROR_INVALID_HANDLE:
            raise RuntimeError("Both Events must be recorded before they can be subtracted; use Stream.record().")
        if status == cu.CUDA_ERROR_NOT_READY:
            raise RuntimeError("One or both events have not completed; wait for them with Event.sync().")
        check(status)
        return milliseconds

    @property
    def is_done(self):
        """Whether the work before the event is done. It does not wait."""
        cdef Handle event = held_by(self)
        cdef cu.CUresult status
        with nogil:
            status = cu.cuEventQuery(<cu.CUevent>event.value)
        if status == cu.CUDA_ERROR_NOT_READY:
            return False
        check(status)
        return True

    @property
    def is_timing_enabled(self):
        """Whether the event can be subtracted from another."""
        return not self._detail & cu.CU_EVENT_DISABLE_TIMING

    @property
    def is_blocking_sync(self):
        """Whether `sync` sleeps and does not spin."""
        return bool(self._detail & cu.CU_EVENT_BLOCKING_SYNC)

    @property
    def is_ipc_enabled(self):
        """Whether other processes can open the event."""
        return bool(self._detail & cu.CU_EVENT_INTERPROCESS)

    @property
    def ipc_descriptor(self):
        """What `from_ipc_descriptor` takes in another process. Pickling the event does both."""
        from cuda.core._launch.event_descriptor import IPCEventDescriptor

        cdef Handle event = self.live()
        if not self.is_ipc_enabled:
            raise RuntimeError("Event is not IPC-enabled. Create it with EventOptions(ipc_enabled=True).")
        if event.owner is None:
            payload = bytes(call_in(event.context, "cuIpcGetEventHandle", event.address).reserved)
            event.owner = IPCEventDescriptor(payload, self._detail, factories.device(device_of(event.context)))
        return event.owner

    @classmethod
    def from_ipc_descriptor(cls, ipc_descriptor):
        """Opens another process's event in the current context, or with none, in that of the event's device."""
        from cuda.core._launch.event_descriptor import IPCEventDescriptor

        if not isinstance(ipc_descriptor, IPCEventDescriptor):
            raise TypeError(f"ipc_descriptor must be an event's ipc_descriptor, not {type(ipc_descriptor).__name__}")
        name = bindings().CUipcEventHandle()
        name.reserved = ipc_descriptor._payload
        cdef Handle context = current_context() or ipc_descriptor._device._any_context()
        cdef uintptr_t value = int(call_in(context, "cuIpcOpenEventHandle", name))
        cdef Event event = new_instance(cls, ())
        event.adopt(wrap_event(<cu.CUevent>value, ipc_descriptor._flags, context)._owned)
        event._detail = ipc_descriptor._flags
        event._owned.owner = ipc_descriptor
        return event

    def __reduce__(self):
        return (Event.from_ipc_descriptor, (self.ipc_descriptor,)) if self.is_ipc_enabled else Resource.__reduce__(self)

    @property
    def is_closed(self):
        """Whether `close` was called."""
        return self._owned is None

    @property
    def handle(self):
        """The `CUevent`, which is 0 once closed."""
        return bindings().CUevent(self.address())

    @property
    def device(self):
        """The Device that the event was made on."""
        return factories.device(device_of(self.live().context))

    @property
    def context(self):
        """The Context that the event was made in."""
        return wrap_context(self.live().context)


cdef cu.CUresult destroy_event(void *value) noexcept nogil:
    return cu.cuEventDestroy(<cu.CUevent>value)


cdef object create_event(Handle context, object options):
    cdef unsigned int flags = cu.CU_EVENT_DISABLE_TIMING
    if options is not None:
        options = options_of(EventOptions, options)
        if options.ipc_enabled:
            if options.timing_enabled:
                raise TypeError("IPC-enabled events cannot use timing. Pass timing_enabled=False.")
            flags |= cu.CU_EVENT_INTERPROCESS
        if options.timing_enabled:
            flags = 0
        if options.blocking_sync:
            flags |= cu.CU_EVENT_BLOCKING_SYNC
    cdef cu.CUevent value = NULL
    with nogil:
        entered = enter(context)
        leave(entered, cu.cuEventCreate(&value, flags))
    return wrap_event(value, flags, context)


cdef inline Event wrap_event(cu.CUevent value, unsigned int flags, Handle context):
    cdef Event event = Event.__new__(Event)
    event._owned, event._identity, event._detail = new_handle(value, destroy_event, context), <uintptr_t>value, flags
    event._owned.harmless = True
    return event
