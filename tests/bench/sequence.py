"""Whether a sequence is timed truly, behind one hold and cut into many."""

from pathlib import Path

from running import Bench, met, table

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
CASE = f"""
[values]
turns = int 1
[buffers]
elapsed = scratch ulong[1] zero
[sequence]
steps = for(t, turns, short, long)
[cuda]
file = "{KERNELS}/spin.cu"
launch = <<<1, 1>>>
[cuda.short]
call = spin(elapsed, ulong(0), uint(0))
[cuda.long]
call = spin(elapsed, ulong(10000), uint(0))
[opencl]
file = "{KERNELS}/spin.cl"
[opencl.short]
call = spin(elapsed, ulong(0), uint(0))
[opencl.long]
call = spin(elapsed, ulong(10000), uint(0))
"""
LENGTH_NS, WITHIN_NS = 10000, 100  # for two launches, each as near as a single one must be


def known_length(bench: Bench) -> None:
    case = bench.folder / "sequence.ini"
    case.write_text(CASE)
    rows, worst = [], 0.0
    for entry in bench.run(f"{case} --set turns=8,5000").result["cases"]:
        turns = entry["params"]["turns"]
        for side in entry["sides"]:
            whole = side["figures"]["above_floor_ns"]["median"] / turns
            worst = max(worst, abs(whole - LENGTH_NS))
            steps = [f"{step['net_ns'] / turns:.0f}" for step in side["steps"]]
            rows.append([side["target"], 2 * turns, f"{whole:.0f}", *steps, side["host_bound"]])
    table(
        "A turn of 0 and 10,000 ns, without its launch floors, in ns",
        ["side", "launches", "whole", "short", "long", "host bound"],
        rows,
        f"the whole within {WITHIN_NS} ns: {met(worst <= WITHIN_NS)}",
    )
