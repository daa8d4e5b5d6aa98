"""Whether the verdicts are right, over many new processes."""

import csv
import json
import os
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

from processes import PROCESSES, estimates, exit_of
from running import Bench, met, table


def tally(bench: Bench, words: str, apis: list[str], count: int) -> Counter:
    runs = (bench.run(f"{words} --on {api},{api}") for api in (apis * count)[:count])
    return Counter(run.result["cases"][0]["comparison"]["verdict"] for run in runs)


def verdict_table(title: str, tallies: list[tuple[str, Counter, bool]]) -> None:
    words = ["same", "inconclusive", "faster", "slower"]
    table(
        title,
        ["", *words, "target"],
        [[name, *(found[word] for word in words), met(holds)] for name, found, holds in tallies],
    )


def verdicts(bench: Bench) -> None:
    count = bench.runs or PROCESSES
    words = "spin --set duration=10us --set 2:duration=10us,10150ns"
    runs = [bench.run(f"{words} --on {api},{api}") for api in (["cuda", "opencl"] * count)[:count]]
    control, planted = (
        Counter(case["comparison"]["verdict"] for case in cases)
        for cases in zip(*(run.result["cases"] for run in runs), strict=True)
    )
    verdict_table(
        f"Verdicts on spin at 10 us, in {count} processes, half of them in each API",
        [
            ("a control", control, control["faster"] + control["slower"] == 0),
            ("against 10.15 us", planted, planted["slower"] >= 0.95 * count),
        ],
    )


def separate_verdict(bench: Bench, paths: list[Path]) -> str:
    command = [bench.program, "report", "--twins", "--format", "csv", *paths]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return next(row["verdict"] for row in csv.DictReader(lines) if row["quantity"] == "ratio")


def separate(bench: Bench) -> None:
    """As `make run-cuda run-opencl` compares them: each API alone, in a process of its own."""
    count = bench.runs or PROCESSES
    paths = {api: bench.folder / f"{api}.json" for api in ("cuda", "opencl")}
    found, cases = Counter(), {api: [] for api in paths}
    for _ in range(count):
        for api, path in paths.items():
            bench.spawn("run", "empty", "--on", api, "--json", path)
            cases[api].append(json.loads(path.read_text())["cases"][0])
        found[separate_verdict(bench, list(paths.values()))] += 1
    verdict_table(
        f"Verdicts with each API in a process of its own, in {count} pairs",
        [("empty", found, found["same"] >= 0.95 * count)],
    )
    rows = []
    for api, runs in cases.items():
        sides = [run["sides"][0] for run in runs]
        [nets] = estimates(runs, "net")
        columns = (
            [median for median, _, _ in nets],
            [(high - low) / 2 for _, low, high in nets],
            [side["queues"] for side in sides],
            [side["measuring_ns"] / 1e6 for side in sides],
        )
        rows.append([api, *(f"{statistics.median(column):.1f}" for column in columns)])
    table("Their medians", ["", "net ns", "half-width ns", "samples", "answer ms"], rows)


def busy_cpu(bench: Bench) -> None:
    """Ten runs beside a load that changes, and every ordered pair of them through `compare`."""
    device = next(name for name, kind in bench.devices().items() if kind == "cpu")
    paths = [bench.folder / f"busy{index}.json" for index in range(10)]
    for index, path in enumerate(paths):
        count = index % 3 * os.cpu_count()
        load = [subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(count)]
        try:
            bench.spawn("run", "count", "fft", "--on", device, "--max-time", 1, "--json", path)
        finally:
            for each in load:
                each.kill()
                each.wait()
    codes = Counter(exit_of(bench, "compare", a, b) for a in paths for b in paths if a != b)
    print(
        f"\n`compare` on unchanged code on a busy CPU: {codes[0]} pass, {codes[1]} fail, "
        f"{codes[5]} cannot tell. None failing: {met(codes[0] + codes[5] == codes.total())}."
    )


def cpu(bench: Bench) -> None:
    count = (bench.runs or 100) // 5 or 1
    device = next(name for name, kind in bench.devices().items() if kind == "cpu")
    control = tally(bench, "count", [device], count)
    planted = tally(bench, "count --set 2:outer=464", [device], count)
    verdict_table(
        f"Verdicts on count on the CPU, in {count} runs each",
        [
            ("a control", control, control["faster"] + control["slower"] == 0),
            ("a planted factor of 2", planted, planted["slower"] == count),
        ],
    )
    comparison = bench.run(f"count --set 2:outer=2320 --on {device}").result["cases"][0][
        "comparison"
    ]
    low, high = comparison["ci"]
    print(f"  Ten times the work: a ratio of {comparison['ratio']:.2f} ({low:.2f} to {high:.2f}).")
