"""Whether intervals and verdicts hold from one process to the next, on a GPU."""

import json
import statistics
import subprocess
from collections import Counter
from pathlib import Path

from running import Bench, median_of, met, table

ROOT = Path(__file__).resolve().parents[2]
FILES = [ROOT / f"kernels/examples/{name}.ini" for name in ("histogram", "matmul", "stencil")]
FILES += [ROOT / "tests/cases/scale.ini"]
PROCESSES = 40
Estimate = tuple[float, float, float]  # the median, and its interval


def name_of(case: dict) -> str:
    duration_ns = case["params"].get("duration")
    return f"spin {duration_ns / 1000:g} us" if duration_ns else case["workload"]


def estimates(runs: list[dict], kind: str) -> list[list[Estimate]]:
    """Of one case in every run: a list for each side that has the clock, or one of its ratios."""
    if kind == "ratio":
        return [[(run["comparison"]["ratio"], *run["comparison"]["ci"]) for run in runs]]
    sides = zip(*(run["sides"] for run in runs), strict=True)
    clocks = [[each["clocks"].get(kind) for each in side] for side in sides]
    return [[(each["median_ns"], *each["ci_ns"]) for each in side] for side in clocks if all(side)]


def holding(found: list[Estimate]) -> int:
    centre = statistics.median(median for median, _, _ in found)
    return sum(low <= centre <= high for _, low, high in found)


def is_narrow(net: Estimate) -> bool:
    median, low, high = net
    return (high - low) / 2 <= max(50, 0.005 * median)


def coverage(cases: list[list[dict]]) -> None:
    kinds = ["device", "net", "ratio"]
    rows, notes, count = [], [], len(cases[0])
    for runs in cases:
        nets = estimates(runs, "net")
        widths = (statistics.median((high - low) / 2 for _, low, high in side) for side in nets)
        spreads = (statistics.pstdev(median for median, _, _ in side) for side in nets)
        cells = [[holding(side) for side in estimates(runs, kind)] for kind in kinds]
        cells += [[f"{each:.0f}" for each in figures] for figures in (widths, spreads)]
        cells.append([sum(map(is_narrow, side)) for side in nets])
        rows.append([name_of(runs[0]), *(", ".join(map(str, cell)) or "-" for cell in cells)])
    for kind in kinds:
        held = [holding(side) for runs in cases for side in estimates(runs, kind)]
        share = sum(held) / (count * len(held))
        notes.append(f"{kind}: {sum(held)} of {count * len(held)}; 90% is {met(share >= 0.9)}.")
    narrow = [is_narrow(net) for runs in cases for side in estimates(runs, "net") for net in side]
    notes.append(
        f"net within 0.05 us or 0.5%: {sum(narrow)} of {len(narrow)}; all is {met(all(narrow))}."
    )
    table(
        f"Intervals that hold the median of {count} processes (CUDA, OpenCL)",
        ["", *kinds, "net half-width ns", "net deviation ns", "narrow enough"],
        rows,
        *notes,
    )


def known_lengths(cases: list[list[dict]]) -> None:
    rows = []
    for runs in (runs for runs in cases if runs[0]["workload"] == "spin"):
        for side in zip(*(run["sides"] for run in runs), strict=True):
            errors = [median_of(each, "net") - runs[0]["params"]["duration"] for each in side]
            within = sum(abs(error) <= 50 for error in errors)
            figures = (f"{pick(errors):+.0f}" for pick in (min, statistics.median, max))
            name = f"{name_of(runs[0])}, {side[0]['target']}"
            rows.append([name, *figures, within, met(within >= 0.95 * len(errors))])
    head = ["", "least", "median", "most", "within 50", "95%"]
    table("net less the known length, in ns", head, rows)


def answers(cases: list[list[dict]]) -> None:
    rows, words = [], ["same", "inconclusive", "faster", "slower"]
    for runs in cases:
        found = Counter(run["comparison"]["verdict"] for run in runs)
        gaps = [
            median_of(run["sides"][1], clock) - median_of(run["sides"][0], clock)
            for run in runs
            for clock in ["net" if "net" in run["sides"][0]["clocks"] else "device"]
        ]
        times_ms = [side["measuring_ns"] / 1e6 for run in runs for side in run["sides"]]
        short = median_of(runs[0]["sides"][0], "device") < 100e3
        rows.append(
            [
                name_of(runs[0]),
                *(found[word] for word in words),
                f"{statistics.median(gaps):+.0f}",
                f"{statistics.median(times_ms):.1f}",
                f"{max(times_ms):.1f}",
                met(max(times_ms) <= 50) if short else "-",
            ]
        )
    same = sum(run["comparison"]["verdict"] == "same" for run in cases[0])
    table(
        "OpenCL against CUDA, and the time that a side took",
        ["", *words, "gap ns", "median ms", "slowest ms", "50 ms"],
        rows,
        f"empty is `same` in 95% of runs: {met(same >= 0.95 * len(cases[0]))}.",
    )


def exit_of(bench: Bench, *words: object) -> int:
    command = [bench.program, *map(str, words)]
    return subprocess.run(command, capture_output=True, check=False).returncode


def gate(bench: Bench, paths: list[Path]) -> None:
    pairs = zip(paths, paths[1:] + paths[:1], strict=True)
    codes = Counter(exit_of(bench, "compare", *pair) for pair in pairs)
    holds = codes[0] + min(codes[5], 2) == len(paths)
    print(
        f"\n`compare` of each run with the next: {codes[0]} pass, {codes[1]} fail, "
        f"{codes[5]} cannot tell. None failing, and at most 2 undecided: {met(holds)}."
    )


def clocks(bench: Bench) -> None:
    words = ["run", "empty", "spin", "fft", *FILES, "--set", "duration=10us,100us"]
    paths = [bench.folder / f"process{index}.json" for index in range(bench.runs or PROCESSES)]
    for path in [paths[0], *paths]:  # once more, to fill the caches
        bench.spawn(*words, "--on", "cuda,opencl", "--json", path)
    results = [json.loads(path.read_text()) for path in paths]
    cases = [list(runs) for runs in zip(*(result["cases"] for result in results), strict=True)]
    coverage(cases)
    known_lengths(cases)
    answers(cases)
    gate(bench, paths)
