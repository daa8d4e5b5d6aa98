"""Checks and times twins.cu as a short script would, and prints the seconds of each try as JSON.

usage: data_peer.py cupy|numpy MIB...
CuPy has two lists of sizes: with separate buffers, and in place. NumPy has one.
Each size is tried three times, after a small try that starts the libraries and compiles.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

TRIES, GROUP = 3, 256
Script = Callable[[int], float]  # takes a number of floats, and returns seconds


def numpy_script(count: int) -> float:
    import numpy

    def fill() -> numpy.ndarray:
        return numpy.random.default_rng(1).random(count, numpy.float32)

    expected = fill()
    start = time.monotonic()
    filled = fill()
    if not all(numpy.array_equal(filled, expected) for _ in range(4)):
        raise SystemExit("NumPy's two fills differ")
    return time.monotonic() - start


def cupy_script(in_place: bool) -> Script:
    import cupy
    from triton.testing import do_bench

    source = Path(__file__).with_name("twins.cu").read_text()
    kernel = cupy.RawKernel(source, "scale_in_place" if in_place else "scale")

    def script(count: int) -> float:
        cupy.get_default_memory_pool().free_all_blocks()  # each try allocates, as a new run would
        cupy.cuda.Device().synchronize()
        start = time.monotonic()
        x = cupy.random.rand(count, dtype=cupy.float32)
        if in_place:
            sides = [(x,), (x.copy(),)]
        else:
            sides = [(x, cupy.full(count, cupy.nan, cupy.float32)) for _ in range(2)]
        launches = [lambda side=side: kernel((count // GROUP,), (GROUP,), side) for side in sides]
        for launch in launches:
            launch()
        if not cupy.allclose(sides[0][-1], sides[1][-1], rtol=1e-5, atol=0):
            raise SystemExit("the script's two outputs differ")
        for launch in launches:
            do_bench(launch)
        return time.monotonic() - start

    return script


def main() -> None:
    name, *sizes_mib = sys.argv[1:]
    scripts = [numpy_script] if name == "numpy" else [cupy_script(False), cupy_script(True)]
    answers = []
    for script in scripts:
        script(2**20)
        answers.append([[script(int(mib) * 2**18) for _ in range(TRIES)] for mib in sizes_mib])
    print(json.dumps(answers))


if __name__ == "__main__":
    main()
