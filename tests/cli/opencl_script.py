"""Just enough OpenCL for a test to write a small program in a few lines of Python."""

import array
import copy
import ctypes as c

c.CDLL("libOpenCL.so.1", c.RTLD_GLOBAL)
LINKED = c.CDLL(None)  # finds each call as a linked program would
CPU, READ_WRITE, USE_HOST, COPY_HOST, MAP_READ = 2, 1, 8, 32, 1
FINE_GRAIN = 1 << 10
RED, FLOAT, IMAGE_2D = 0x10B0, 0x10DE, 0x10F1
BINARY_SIZES, BINARIES = 0x1165, 0x1166
REGION, CLAMP_TO_EDGE, CLAMP, NEAREST = 0x1220, 0x1131, 0x1132, 0x1140
size = c.c_size_t


def call(name, *arguments):
    status = getattr(LINKED, name)(*arguments)
    assert status == 0, (name, status)


def create(name, *arguments):
    function, status = getattr(LINKED, name), c.c_int()
    function.restype = c.c_void_p
    made = c.c_void_p(function(*arguments, c.byref(status)))
    assert status.value == 0, (name, status)
    return made


def first_cpu():
    platforms, count, device = (c.c_void_p * 16)(), c.c_uint(), c.c_void_p()
    call("clGetPlatformIDs", 16, platforms, c.byref(count))
    for platform in platforms[: count.value]:
        if LINKED.clGetDeviceIDs(c.c_void_p(platform), size(CPU), 1, c.byref(device), None) == 0:
            return device
    raise SystemExit("no OpenCL CPU")


DEVICE = first_cpu()
CONTEXT = create("clCreateContext", None, 1, c.byref(DEVICE), None, None)
QUEUE = create("clCreateCommandQueue", CONTEXT, DEVICE, size(0))


def triple(*values):
    return (size * 3)(*values)


def enqueue(name, *arguments):
    call(f"clEnqueue{name}", QUEUE, *arguments, 0, None, None)


def finish():
    call("clFinish", QUEUE)


class Buffer:
    """Its methods count in values, and not in bytes."""

    def __init__(self, code, values, filled=True, shared=False):
        self.values = array.array(code, values)
        self.host = c.c_void_p(self.values.buffer_info()[0])
        self.size = self.bytes(len(self.values))
        flags = READ_WRITE | (USE_HOST if shared else COPY_HOST if filled else 0)
        host = self.host if filled else None
        self.memory = create("clCreateBuffer", CONTEXT, size(flags), self.size, host)

    def bytes(self, count):
        return size(count * self.values.itemsize)

    def read(self, first=0, count=None, blocking=1):
        length = self.size if count is None else self.bytes(count)
        enqueue("ReadBuffer", self.memory, blocking, self.bytes(first), length, self.host)
        return self.values

    def write(self, values):
        self.values[: len(values)] = array.array(self.values.typecode, values)
        enqueue("WriteBuffer", self.memory, 1, size(0), self.bytes(len(values)), self.host)

    def fill(self, value, count=None):
        pattern = array.array(self.values.typecode, [value]).tobytes()
        length = self.size if count is None else self.bytes(count)
        enqueue("FillBuffer", self.memory, pattern, size(len(pattern)), size(0), length)

    def write_rows(self, width, pitch):
        self.move_rows("WriteBufferRect", width, pitch)

    def read_rows(self, width, pitch):
        self.move_rows("ReadBufferRect", width, pitch)

    def move_rows(self, name, width, pitch):
        shape = triple(self.bytes(width), len(self.values) // pitch, 1)
        pitches = (self.bytes(pitch), size(0), size(0), size(0))
        enqueue(name, self.memory, 1, triple(), triple(), shape, *pitches, self.host)

    def map(self):
        place = (self.memory, 1, size(MAP_READ), size(0), self.size)
        view = create("clEnqueueMapBuffer", QUEUE, *place, 0, None, None)
        enqueue("UnmapMemObject", self.memory, view)

    def copy_to(self, other):
        enqueue("CopyBuffer", self.memory, other.memory, size(0), size(0), self.size)
        return other

    def part(self, first, count):
        """A sub-buffer."""
        part, region = copy.copy(self), (size * 2)(self.bytes(first), self.bytes(count))
        part.size = self.bytes(count)
        part.memory = create("clCreateSubBuffer", self.memory, size(READ_WRITE), REGION, region)
        return part


class Image:
    """One row of floats."""

    def __init__(self, width, value=1):
        self.shape, self.host = triple(width, 1, 1), (c.c_float * width)(*[value] * width)
        layout, shape = (c.c_uint * 2)(RED, FLOAT), (size * 9)(IMAGE_2D, width, 1)
        flags = size(READ_WRITE | COPY_HOST)
        self.memory = create("clCreateImage", CONTEXT, flags, layout, shape, self.host)

    def read(self):
        enqueue("ReadImage", self.memory, 1, triple(), self.shape, size(0), size(0), self.host)

    def copy_to(self, buffer):
        enqueue("CopyImageToBuffer", self.memory, buffer.memory, triple(), self.shape, size(0))
        return buffer


def sampler(addressing):
    return bytes(create("clCreateSampler", CONTEXT, 0, addressing, NEAREST))


class SharedMemory:
    """Floats in fine-grained shared virtual memory, which the host uses as `values`."""

    def __init__(self, count):
        LINKED.clSVMAlloc.restype = c.c_void_p
        flags = size(READ_WRITE | FINE_GRAIN)
        self.address = c.c_void_p(LINKED.clSVMAlloc(CONTEXT, flags, size(4 * count), 0))
        self.values = (c.c_float * count).from_address(self.address.value)
        self.values[:] = [1] * count


def run_native_kernel():
    function = c.CFUNCTYPE(None, c.c_void_p)(lambda arguments: None)
    enqueue("NativeKernel", function, None, size(0), 0, None, None)
    finish()


def hold_queue():
    """Holds all that follows behind a user event, and gives the function that sets it."""
    gate = create("clCreateUserEvent", CONTEXT)
    call("clEnqueueBarrierWithWaitList", QUEUE, 1, c.byref(gate), None)
    return lambda: call("clSetUserEventStatus", gate, 0)


class Program:
    def __init__(self, source, flags="", linked=False):
        text = c.c_char_p(source.encode())
        self.built = create("clCreateProgramWithSource", CONTEXT, 1, c.byref(text), None)
        on = (1, c.byref(DEVICE))
        if linked:
            call("clCompileProgram", self.built, *on, flags.encode(), 0, None, None, None, None)
            part = (1, c.byref(self.built))
            self.built = create("clLinkProgram", CONTEXT, *on, None, *part, None, None)
        else:
            call("clBuildProgram", self.built, *on, flags.encode(), None, None)

    def reload(self):
        """Makes it anew from its own binary, as a program with a cache does."""
        length = size()
        call("clGetProgramInfo", self.built, BINARY_SIZES, size(8), c.byref(length), None)
        binary = c.pointer(c.pointer(c.create_string_buffer(length.value)))
        call("clGetProgramInfo", self.built, BINARIES, size(8), binary, None)
        given = (1, c.byref(DEVICE), c.byref(length), binary, None)
        self.built = create("clCreateProgramWithBinary", CONTEXT, *given)
        call("clBuildProgram", self.built, 1, c.byref(DEVICE), None, None, None)

    def launch(self, name, items, *arguments, group=None):
        """An int, a float or a Buffer is itself; bytes are a struct; a range is local memory."""
        kernel = create("clCreateKernel", self.built, name.encode())
        for index, argument in enumerate(arguments):
            if isinstance(argument, range):
                call("clSetKernelArg", kernel, index, size(len(argument)), None)
                continue
            if isinstance(argument, SharedMemory):
                call("clSetKernelArgSVMPointer", kernel, index, argument.address)
                continue
            value = {
                int: c.c_int,
                float: c.c_float,
                bytes: lambda given: c.create_string_buffer(given, len(given)),
                Buffer: lambda given: given.memory,
                Image: lambda given: given.memory,
            }[type(argument)](argument)
            call("clSetKernelArg", kernel, index, size(c.sizeof(value)), c.byref(value))
        shape = (1, None, c.byref(size(items)), group and c.byref(size(group)))
        enqueue("NDRangeKernel", kernel, *shape)
        call("clReleaseKernel", kernel)
