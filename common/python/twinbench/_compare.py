"""Turns callables into the library's callbacks, and runs them."""

import contextlib
import operator
import sys
import threading
from collections.abc import Callable, Generator, Mapping
from typing import Any

from ._library import OK, Bench, Callback, encode, library
from ._queues import CudaStreams, OpenCLQueues
from ._result import Error, Result, require

Function = Callable[..., object]
Queues = CudaStreams | OpenCLQueues

# Two comparisons at once would time each other.
_ALONE = threading.RLock()

# Each callback waits this long for a busy thread to give up the GIL. Python's 5 ms outlasts a hold.
_SWITCH_INTERVAL_S = 10e-6


def _passed(name: str, answer: Any) -> bool:
    """Only a truth value counts. A number may be an error's size, and None a forgotten return."""
    is_scalar = hasattr(answer, "item") and getattr(answer, "shape", None) in ((), (1,))
    value = answer.item() if is_scalar else answer
    if not isinstance(value, bool):
        shown = "an array" if getattr(value, "shape", ()) else repr(answer)
        raise TypeError(
            f"the check of {name!r} returned {shown}; it must return True if the output is right, "
            "and False if not"
        )
    return value


class _Run:
    def __init__(self, bench: Bench, undo: contextlib.ExitStack) -> None:
        self.bench, self.undo = bench, undo
        self.cuda, self.opencl = CudaStreams(undo), OpenCLQueues()
        self.raised: BaseException | None = None
        self.callbacks: list[object] = []  # C holds no reference to them

    def serve(self, function: Function, queues: Queues, check_of: str) -> Generator[int, int, None]:
        """A callback, which C calls through `send`. ctypes would print and drop an exception that
        escaped. Python raises a pending Ctrl-C as soon as a function starts, before any `try` in
        it, but a generator resumes inside its `try`."""
        calls = code = 0
        try:
            while True:
                handle = yield code
                calls += 1
                # The first call may import or start a framework, which needs the stream too.
                answer = function(*queues.lend(handle, afresh=calls <= 2))
                code = 1 if check_of and not _passed(check_of, answer) else 0
                del answer  # so that the next call can use its memory
        except GeneratorExit:
            raise
        except BaseException as raised:
            self.raised = raised
            library().twinbench_interrupt(self.bench)
        yield 1

    def callback(self, function: Function | None, queues: Queues, check_of: str = "") -> object:
        if function is None:
            return Callback()
        server = self.serve(function, queues, check_of)
        self.undo.callback(server.close)
        next(server)
        self.callbacks.append(Callback(server.send))
        return self.callbacks[-1]

    def add(self, work: int, name: str, function: Function, options: dict[str, Any]) -> None:
        queue, stream, reset, check = (options[o] for o in ("queue", "stream", "reset", "check"))
        if queue is not None and stream is not None:
            raise ValueError(f"{name!r} has both queue= and stream=")
        for given in (function, *(each for each in (reset, check) if each is not None)):
            if not callable(given):
                raise TypeError(f"{name!r} was given a {type(given).__name__}, not a callable")
        queues = self.cuda if queue is None else self.opencl
        add = library().twinbench_add_cuda if queue is None else library().twinbench_add_opencl
        with queues.locate(stream if queue is None else queue) as handle:
            enqueue, reset = self.callback(function, queues), self.callback(reset, queues)
            check = self.callback(check, queues, name)
            status = add(self.bench, encode(name), handle, enqueue, reset, check, None)
        if status != OK and name and queue is None:
            advice = "For OpenCL, pass queue=. For CUDA, import PyTorch or CuPy first."
            raise Error(f"{self.bench.error()}\n{advice}", status)
        require(self.bench, status)
        if queue is not None:
            require(self.bench, library().twinbench_uses_events(self.bench, work))


def _by_name(option: str, given: object, names: list[str]) -> Mapping[str, object]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(names, given)
    for name in given:
        if name not in names:
            raise ValueError(f"{option}= names {name!r}, but the callables are {names}")
    return given


def compare(
    callables: Mapping[str, Function],
    *,
    queue: object = None,
    stream: object = None,
    reset: Function | Mapping[str, Function] | None = None,
    check: Function | Mapping[str, Function] | None = None,
    cold: bool = False,
    name: str = "python",
    precision: float | None = None,
    max_seconds: float | None = None,
    samples: int | None = None,
) -> Result:
    """Times the callables in turn, and compares each with the first. A callable enqueues its work
    and does not wait for it.

    queue: a pyopencl.CommandQueue, which names the context and the device. Each callable is then
        given the queue to use. Without it, a callable takes no argument, and runs with
        twinbench's CUDA stream made current in PyTorch and CuPy.
    stream: a stream of PyTorch or CuPy, which names the device. By default it is the current one.
    reset: puts back what a callable changed, untimed, before each launch.
    check: returns True if the output is right, before the timing and after it.
    cold: empties the device's cache before each launch.
    name: the case's name, by which `twinbench compare` matches saved results.
    precision, max_seconds, samples: --precision (0.005 for 0.5%), --max-time and --samples.

    queue, stream, reset and check each take one value for all callables, or a dict by name.
    A callable's exception is raised again here. Any failure of the library raises Error.
    """
    if not isinstance(callables, Mapping):
        raise TypeError('compare takes a dict of callables, as in {"old": f, "new": g}')
    lib, names = library(), list(callables)
    given = {"queue": queue, "stream": stream, "reset": reset, "check": check}
    options = {option: _by_name(option, value, names) for option, value in given.items()}
    bench = Bench(name)
    rule = float(precision or 0), float(max_seconds or 0), operator.index(samples or 0)
    require(bench, lib.twinbench_stop_at(bench, *rule))
    require(bench, lib.twinbench_cold_cache(bench, bool(cold)))
    with _ALONE, contextlib.ExitStack() as undo:
        run = _Run(bench, undo)
        for work, (each, function) in enumerate(callables.items()):
            run.add(work, each, function, {option: by.get(each) for option, by in options.items()})
        undo.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        status = lib.twinbench_run(bench)
        if run.raised is not None:
            raise run.raised
    message = bench.error()
    result = Result(bench, names)
    if status != OK:
        raise Error(message, status, result if names else None)
    return result
