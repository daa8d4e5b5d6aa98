"""twinbench.h, as ctypes declares it."""

import ctypes
import functools
import os
import weakref
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

# A wheel holds an installed tree. In a checkout, the variable names the build folder.
PREFIX = Path(os.environ.get("TWINBENCH_PREFIX") or Path(__file__).parent / "prefix").absolute()

OK = 0
CLOCKS = ("device", "net", "events", "wall", "enqueue", "first")

# C also passes `data`, which is not needed here, and which a C function may ignore.
Callback = ctypes.CFUNCTYPE(c_int, c_void_p)


class Estimate(ctypes.Structure):
    _fields_ = [("median", c_double), ("low", c_double), ("high", c_double)]


_BENCH = c_void_p
_WORK = (_BENCH, c_char_p, c_void_p, Callback, Callback, Callback, c_void_p)
# What each function returns, and then what it takes.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "create": (_BENCH, c_char_p),
    "destroy": (None, _BENCH),
    "error": (c_char_p, _BENCH),
    "add_cuda": (c_int, *_WORK),
    "add_opencl": (c_int, *_WORK),
    "uses_events": (c_int, _BENCH, c_size_t),
    "stop_at": (c_int, _BENCH, c_double, c_double, c_size_t),
    "cold_cache": (c_int, _BENCH, c_int),
    "run": (c_int, _BENCH),
    "interrupt": (None, _BENCH),
    "time": (c_int, _BENCH, c_size_t, c_int, POINTER(Estimate)),
    "compare": (c_int, _BENCH, c_size_t, POINTER(Estimate), POINTER(c_int)),
    "note": (c_char_p, _BENCH, c_size_t, c_size_t, POINTER(c_char_p)),
    "report": (c_char_p, _BENCH),
    "report_html": (c_char_p, _BENCH),
    "save": (c_int, _BENCH, c_char_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(PREFIX / "lib" / "libtwinbench.so.1"))
    except OSError as error:
        raise ImportError(f"twinbench cannot load its C library: {error}") from None
    for name, (returned, *taken) in SIGNATURES.items():
        function = getattr(loaded, f"twinbench_{name}")
        function.restype, function.argtypes = returned, taken
    return loaded


def encode(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a name must be a string, and {name!r} is not")
    if "\0" in name:
        raise ValueError(f"the name {name!r} has a null character")
    return name.encode()


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


class Bench:
    """A `twinbench *`, which lasts as long as this object."""

    def __init__(self, name: str) -> None:
        self._as_parameter_ = c_void_p(library().twinbench_create(encode(name)))
        weakref.finalize(self, library().twinbench_destroy, self._as_parameter_).atexit = False

    def error(self) -> str:
        return decode(library().twinbench_error(self))
