"""Times Python callables with twinbench and with Triton's do_bench, in one process, and prints
JSON. usage: callables.py REPEATS

Each callable has run before either tool sees it, so compiling is left out. Both keep their
defaults, and both times are of the whole call.
"""

import importlib.util
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import torch
import triton
import triton.language as tl
import twinbench
from triton.testing import do_bench

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
Function = Callable[..., object]

# Each is one call of twinbench.compare: the callables' names, and whether the cache is cold.
GROUPS = [
    (["spin 10 us"], False),
    (["spin 100 us"], False),
    (["spin 1000 us"], False),
    (["spin 10 us", "spin 100 us"], False),
    (["torch small"], False),
    (["torch large"], False),
    (["matmul 1024"], False),
    (["matmul 4096"], False),
    (["matmul 8192"], False),
    (["triton"], False),
    (["cupy"], False),
    (["slow host"], False),
    (["torch small", "triton"], False),
    (["torch small", "slow host"], False),
    (["torch small", "triton", "cupy", "softmax", "layers", "matmul 1024", "torch large"], False),
    (["torch small"], True),
    (["matmul 1024"], True),
    (["torch small", "triton"], True),
    (["opencl spin 10 us"], False),
    (["opencl add"], False),
    (["torch small", "opencl add"], False),
]


@triton.jit
def add_kernel(a, b, out, BLOCK: tl.constexpr):  # noqa: ANN001, ANN201 (Triton reads them)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(a + at) + tl.load(b + at))


def after(delay_ns: int, function: Function) -> None:
    end = time.monotonic_ns() + delay_ns
    while time.monotonic_ns() < end:
        pass
    function()


def in_cuda(size: int) -> dict[str, Function]:
    spin = partial(cupy.RawKernel((KERNELS / "spin.cu").read_text(), "spin"), (1,), (1,))
    elapsed, array = cupy.zeros(1, cupy.uint64), cupy.ones(size, cupy.float32)
    a, b, out, large = (torch.rand(n, device="cuda") for n in (size, size, size, 1 << 25))
    square = {n: torch.randn(n, n, device="cuda").half() for n in (1024, 4096, 8192)}
    layers = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(4)), torch.nn.GELU())
    return {
        **{
            f"spin {us} us": partial(spin, (elapsed, cupy.uint64(1000 * us), cupy.uint32(0)))
            for us in (10, 100, 1000)
        },
        "torch small": lambda: a + b,
        "torch large": lambda: large + large,
        **{f"matmul {n}": partial(torch.matmul, each, each) for n, each in square.items()},
        "triton": lambda: add_kernel[(size // 1024,)](a, b, out, 1024),
        "cupy": lambda: array + array,
        "slow host": partial(after, 90_000, lambda: a + b),
        "softmax": lambda: square[1024].softmax(1),
        "layers": partial(layers.cuda().requires_grad_(False), a.view(-1, 256)),
    }


def in_opencl(size: int) -> tuple[Any, dict[str, Function]]:
    if not importlib.util.find_spec("pyopencl"):
        return None, {}
    import pyopencl as cl

    platform = next(each for each in cl.get_platforms() if "NVIDIA" in each.name)
    context = cl.Context(platform.get_devices()[:1])
    source = (KERNELS / "spin.cl").read_text()
    source += """kernel void add(global float *a, global float *out)
                 { out[get_global_id(0)] = a[get_global_id(0)] + 1; }"""
    program = cl.Program(context, source).build()
    spin, add = program.spin, program.add
    a, out = (cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * size) for _ in range(2))
    return cl.CommandQueue(context), {
        "opencl spin 10 us": lambda on: spin(on, (1,), (1,), a, cupy.uint64(10000), cupy.uint32(0)),
        "opencl add": lambda on: add(on, (size,), (256,), a, out),
    }


def timed(function: Function) -> tuple[Any, float]:
    start = time.monotonic()
    return function(), 1000 * (time.monotonic() - start)


class Callables:
    def __init__(self, size: int = 1 << 16) -> None:
        self.queue, self.opencl = in_opencl(size)
        self.all = in_cuda(size) | self.opencl
        for name in self.all:
            self.alone(name)()
        torch.cuda.synchronize()

    def alone(self, name: str) -> Function:
        return partial(self.all[name], self.queue) if name in self.opencl else self.all[name]

    def compare(self, names: list[str], cold: bool) -> dict[str, Any]:
        queues = {name: self.queue for name in names if name in self.opencl}
        chosen = {name: self.all[name] for name in names}
        result, ms = timed(partial(twinbench.compare, chosen, queue=queues, cold=cold))
        sides = result.values()
        return {
            "ms": ms,
            "net_ns": [side.net and side.net.median_ns for side in sides],
            "verdicts": [side.verdict for side in sides if side.verdict],
            "notes": [note.code for side in sides for note in side.notes],
        }


def main() -> None:
    callables = Callables()
    groups = [group for group in GROUPS if set(group[0]) <= set(callables.all)]
    answer: dict[str, Any] = {
        "first_ms": callables.compare(*groups[0])["ms"],
        "do_bench_first_ms": timed(partial(do_bench, callables.alone(groups[0][0][0])))[1],
        "groups": [
            {
                "names": names,
                "cold": cold,
                "runs": [callables.compare(names, cold) for _ in range(int(sys.argv[1]))],
            }
            for names, cold in groups
        ],
        # It cannot read an OpenCL kernel, but its time to an answer is the same.
        "do_bench": {
            name: timed(partial(do_bench, callables.alone(name))) for name in callables.all
        },
    }
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
