"""Hands the library's queues to the frameworks. It imports none of them, and uses those that the
program has imported."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any


def _running_torch() -> Any:
    torch = sys.modules.get("torch")
    return torch if torch and torch.cuda.is_initialized() else None


def _on_device(device: Any, action: Callable[..., object], *arguments: object) -> None:
    with device:
        action(*arguments)


class OpenCLQueues:
    """Gives a callable the library's queue as a pyopencl.CommandQueue."""

    @contextlib.contextmanager
    def locate(self, queue: Any) -> Iterator[int]:
        """The handle of a queue of the user's."""
        pyopencl = sys.modules.get("pyopencl")
        if not (pyopencl and isinstance(queue, pyopencl.CommandQueue)):
            raise TypeError(f"queue= takes a pyopencl.CommandQueue, and {queue!r} is not one")
        yield queue.int_ptr

    def lend(self, handle: int, afresh: bool) -> tuple[Any, ...]:
        # A wrapper that outlived the call would hold a reference, which the library takes for work.
        return (sys.modules["pyopencl"].CommandQueue.from_int_ptr(handle),)


class CudaStreams:
    """Makes the library's stream current in PyTorch, which Triton follows, and in CuPy. `undo`
    puts the user's streams back."""

    def __init__(self, undo: contextlib.ExitStack) -> None:
        self._handle: int | None = None
        self._undo = undo
        self._in_torch: dict[int, Any] = {}

    @contextlib.contextmanager
    def locate(self, stream: Any) -> Iterator[int]:
        """The handle of a stream of the user's, or of the current one. Meanwhile its context is
        current, since the default stream has the same handle on every device."""
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        if (
            stream is None
            and torch
            and (_running_torch() or not cupy and torch.cuda.is_available())
        ):
            stream = torch.cuda.current_stream()
        elif stream is None and cupy:
            stream = cupy.cuda.get_current_stream()
        # In a new thread, the first call that needs a context makes it current.
        if torch and isinstance(stream, torch.cuda.Stream):
            with torch.cuda.device(stream.device):
                torch.cuda.synchronize()
                yield stream.cuda_stream
        elif cupy and isinstance(stream, (cupy.cuda.Stream, cupy.cuda.ExternalStream)):
            with cupy.cuda.Device(stream.device_id if stream.device_id >= 0 else None) as device:
                device.synchronize()
                yield stream.ptr
        elif stream is None:
            yield 0
        else:
            raise TypeError(
                f"stream= takes a torch.cuda.Stream or cupy.cuda.Stream, not {stream!r}"
            )

    def lend(self, handle: int, afresh: bool) -> tuple[Any, ...]:
        """The library has made the stream's device current."""
        if handle == self._handle and not afresh:
            return ()
        if torch := _running_torch():
            if handle not in self._in_torch:
                users = torch.cuda.current_stream()
                device = torch.cuda.device(users.device)
                self._undo.callback(_on_device, device, torch.cuda.set_stream, users)
                self._in_torch[handle] = torch.cuda.ExternalStream(handle, users.device)
            torch.cuda.set_stream(self._in_torch[handle])
        if cupy := sys.modules.get("cupy"):
            if hasattr(cupy.cuda.Stream, "from_external"):  # CuPy 14 deprecates ExternalStream
                foreign = SimpleNamespace(__cuda_stream__=lambda: (0, handle))
                stream = cupy.cuda.Stream.from_external(foreign)
            else:
                stream = cupy.cuda.ExternalStream(handle)
            # Not stream.use(), which a `with` block inside the callable would undo.
            stream.__enter__()
            self._undo.callback(_on_device, cupy.cuda.Device(), stream.__exit__, None, None, None)
        self._handle = handle
        return ()
