"""Whether libtwinbench is as true and as quick as the program, on a kernel of known length."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from processes import PROCESSES, ROOT
from running import Bench, median_of, met, table

sys.path.append(str(ROOT / "tests/library"))
from building import build_caller

DURATIONS_NS = [10_000, 100_000]


def through_library(bench: Bench, caller: Path, duration_ns: int) -> tuple[list[dict], float]:
    """The two sides, and the time that each spent on being probed."""
    path = bench.folder / "library.json"
    command = [caller, path, "0", f"cuda:spin:{duration_ns}", f"gpu:spin:{duration_ns}"]
    source = (ROOT / "kernels/spin.cl").read_text()
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    if not done.stdout.startswith("run 0"):
        raise SystemExit(done.stdout.splitlines()[0])
    result = json.loads(path.read_text())
    return result["cases"][0]["sides"], result["run"]["time_spent"]["verify_ns"] / 2


def row(name: str, duration_ns: int, runs: list[tuple[dict, float]]) -> list[object]:
    errors = [median_of(side, "net") - duration_ns for side, _ in runs]
    within = sum(abs(error) <= 50 for error in errors)
    times_ms = [(side["measuring_ns"] + probing_ns) / 1e6 for side, probing_ns in runs]
    return [
        f"spin {duration_ns // 1000} us, {runs[0][0]['target']}, {name}",
        *(f"{pick(errors):+.0f}" for pick in (min, statistics.median, max)),
        within,
        met(within >= 0.95 * len(runs)),
        f"{statistics.median(times_ms):.1f}",
        f"{max(times_ms):.1f}",
        met(max(times_ms) <= 50),
    ]


def spin(bench: Bench) -> None:
    caller = build_caller(
        "caller", bench.program.resolve().parents[1], bench.folder, with_cuda=True
    )
    count, rows = bench.runs or PROCESSES, []
    for duration_ns in DURATIONS_NS:
        words = f"spin --set duration={duration_ns}ns --on cuda,opencl"
        runs = {"program": [], "library": []}
        for _ in range(count):
            runs["program"].append((bench.run(words).result["cases"][0]["sides"], 0))
            runs["library"].append(through_library(bench, caller, duration_ns))
        rows += [
            row(name, duration_ns, [(sides[api], probing_ns) for sides, probing_ns in found])
            for api in range(2)
            for name, found in runs.items()
        ]
    table(
        f"net less the known length in ns, and the time to an answer, in {count} processes",
        ["", "least", "median", "most", "within 50", "95%", "median ms", "slowest ms", "50 ms"],
        rows,
        "The library's time includes probing the callback.",
    )
