"""Just enough OpenCL for a test to write a small program in a few lines of Python."""

import array
import ctypes as c

c.CDLL("libOpenCL.so.1", c.RTLD_GLOBAL)
LINKED = c.CDLL(None)  # finds each call as a linked program would
CPU, READ_WRITE, COPY_HOST = 2, 1, 32
BINARY_SIZES, BINARIES = 0x1165, 0x1166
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


class Buffer:
    def __init__(self, code, values, filled=True):
        self.values = array.array(code, values)
        self.host = c.c_void_p(self.values.buffer_info()[0])
        self.size = size(len(self.values) * self.values.itemsize)
        flags, host = (READ_WRITE | COPY_HOST, self.host) if filled else (READ_WRITE, None)
        self.memory = create("clCreateBuffer", CONTEXT, size(flags), self.size, host)

    def read(self):
        place = (self.memory, 1, size(0), self.size, self.host)
        call("clEnqueueReadBuffer", QUEUE, *place, 0, None, None)
        return self.values


class Program:
    def __init__(self, source, flags=""):
        text = c.c_char_p(source.encode())
        self.built = create("clCreateProgramWithSource", CONTEXT, 1, c.byref(text), None)
        call("clBuildProgram", self.built, 1, c.byref(DEVICE), flags.encode(), None, None)

    def reload(self):
        """Makes it anew from its own binary, as a program with a cache does."""
        length = size()
        call("clGetProgramInfo", self.built, BINARY_SIZES, size(8), c.byref(length), None)
        binary = c.pointer(c.pointer(c.create_string_buffer(length.value)))
        call("clGetProgramInfo", self.built, BINARIES, size(8), binary, None)
        given = (1, c.byref(DEVICE), c.byref(length), binary, None)
        self.built = create("clCreateProgramWithBinary", CONTEXT, *given)
        call("clBuildProgram", self.built, 1, c.byref(DEVICE), None, None, None)

    def launch(self, name, items, *arguments):
        """An int, a float or a Buffer is itself; bytes are a struct; a range is local memory."""
        kernel = create("clCreateKernel", self.built, name.encode())
        for index, argument in enumerate(arguments):
            if isinstance(argument, range):
                call("clSetKernelArg", kernel, index, size(len(argument)), None)
                continue
            value = {
                int: c.c_int,
                float: c.c_float,
                bytes: lambda given: c.create_string_buffer(given, len(given)),
                Buffer: lambda given: given.memory,
            }[type(argument)](argument)
            call("clSetKernelArg", kernel, index, size(c.sizeof(value)), c.byref(value))
        shape = (1, None, c.byref(size(items)), None)
        call("clEnqueueNDRangeKernel", QUEUE, kernel, *shape, 0, None, None)
        call("clReleaseKernel", kernel)
