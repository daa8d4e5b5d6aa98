"""How the time to a verified verdict grows with a case's buffers, and whether placement shows."""

import statistics
from collections import Counter
from dataclasses import dataclass

from processes import ROOT
from running import Bench, Finished, ask_peer, met, table
from twins import HERE, Twins

SIZES_MIB = [4, 16, 64, 256, 1024]
FLOATS_IN_MIB = 2**18
KERNELS = {
    "in and out": Twins(),
    "in place": Twins("x = inout float[n] random(1, 2)", "scale_in_place(x)"),
}
VERDICT_PHASES = ("prepare", "verify", "measure")
TWICE_UP_TO_MIB, MOST_PROCESS_S, MOST_GROWTH_MB = 64, 1.2, 64
CPU_MIB, MOST_TIMES_NUMPY = 128, 2
CPU_CASE = f"""
[values]
n = int 4096
[buffers]
x = in float[n] random(1, 2)
y = out float[n]
[opencl]
file = "{HERE}/twins.cl"
call = scale(x, y)
global = n
local = 256
"""


def seconds_in(runs: list[Finished], *phases: str) -> float:
    """The median over the runs of the time that these phases took together."""
    spent = [run.result["run"]["time_spent"] for run in runs]
    return (
        statistics.median(sum(one.get(f"{name}_ns", 0) for name in phases) for one in spent) / 1e9
    )


def seconds_sampling(runs: list[Finished]) -> float:
    """The part of `measure` that is samples. The rest checks the outputs of the timed launches."""
    sides = [run.result["cases"][0]["sides"] for run in runs]
    return statistics.median(sum(side["measuring_ns"] for side in each) for each in sides) / 1e9


@dataclass
class Size:
    kernel: str
    mib: int
    runs: list[Finished]
    script_s: float | None

    def sooner(self) -> float | None:
        return self.script_s and self.script_s / seconds_in(self.runs, *VERDICT_PHASES)

    def process_s(self) -> float:
        return statistics.median(run.seconds for run in self.runs)

    def peak_mb(self) -> float:
        return statistics.median(run.peak_mb for run in self.runs)

    def row(self) -> list[object]:
        columns = [*((phase,) for phase in VERDICT_PHASES), VERDICT_PHASES]
        sooner, needed = self.sooner(), 2 if self.mib <= TWICE_UP_TO_MIB else 1
        beside = ["-"] * 3
        if sooner:
            beside = [f"{self.script_s:.3f}", f"{sooner:.2f}", met(sooner >= needed)]
        return [
            f"{self.mib} MiB, {self.kernel}",
            *(f"{seconds_in(self.runs, *phases):.3f}" for phases in columns),
            *beside,
            f"{seconds_sampling(self.runs):.3f}",
            f"{seconds_in(self.runs, 'start_cuda', 'start_opencl'):.2f}",
            f"{seconds_in(self.runs, 'other'):.2f}",
            f"{self.process_s():.2f}",
            f"{self.peak_mb():.0f}",
        ]


def largest_targets(sizes: list[Size]) -> list[str]:
    smallest, largest = sizes[0], sizes[-1]
    if largest.mib != SIZES_MIB[-1]:
        return []
    growth_mb = largest.peak_mb() - smallest.peak_mb()
    whole = (
        f"1 GiB, {largest.kernel}: the whole process in at most {MOST_PROCESS_S} s: "
        f"{largest.process_s():.2f} s, {met(largest.process_s() <= MOST_PROCESS_S)}."
    )
    memory = (
        f"1 GiB, {largest.kernel}: host memory within {MOST_GROWTH_MB} MB of that at "
        f"{smallest.mib} MiB: {growth_mb:+.0f} MB, {met(growth_mb <= MOST_GROWTH_MB)}."
    )
    return [whole] if smallest is largest else [whole, memory]


def gpu(bench: Bench) -> None:
    sizes_mib = [int(name) for name in bench.chosen([str(mib) for mib in SIZES_MIB])]
    count, rows, notes = bench.runs or 3, [], []
    script = ask_peer("data_peer.py", "cupy", *sizes_mib)
    if isinstance(script, str):
        notes.append(f"The script was left out: {script}")
    for index, (kernel, twins) in enumerate(KERNELS.items()):
        case = twins.write(bench.folder / "data.ini", bench.has_gpu())
        bench.run(f"{case} --set n={64 * FLOATS_IN_MIB}")  # fills the caches
        sizes = []
        for place, mib in enumerate(sizes_mib):
            runs = [bench.run(f"{case} --set n={mib * FLOATS_IN_MIB}") for _ in range(count)]
            script_s = None if isinstance(script, str) else statistics.median(script[index][place])
            sizes.append(Size(kernel, mib, runs, script_s))
        rows += [size.row() for size in sizes]
        notes += largest_targets(sizes)
    head = ["each buffer", *VERDICT_PHASES, "verdict", "script", "times sooner", "target"]
    table(
        f"Seconds to a verified verdict on both APIs, with warm caches (medians of {count})",
        [*head, "sampling", "start", "other", "process", "peak MB"],
        rows,
        "`verdict` is the sum of the three phases, and `sampling` is part of `measure`. `other` is "
        "mostly the drivers' teardown.",
        "The script fills its buffers in CuPy, launches two kernels, compares their outputs and "
        "calls Triton's do_bench twice.",
        f"The target is twice as soon as the script up to {TWICE_UP_TO_MIB} MiB, and sooner above.",
        *notes,
    )


def placement(bench: Bench) -> None:
    count = bench.runs or 20
    runs = [bench.run(f"{ROOT}/tests/cases/placement.ini --on cuda,opencl") for _ in range(count)]
    found = [run.result["cases"][0]["comparison"] for run in runs]
    verdicts = Counter(each["verdict"] for each in found)
    ratios = sorted(each["ratio"] for each in found)
    half_width = statistics.median((each["ci"][1] - each["ci"][0]) / 2 for each in found)
    words = ["same", "inconclusive", "faster", "slower"]
    row: list[object] = ["placement.ini", *(verdicts[word] for word in words)]
    row += [f"{ratios[0]:.4f} to {ratios[-1]:.4f}", f"{half_width:.4f}"]
    table(
        f"Equal code that is bound by L2, in {count} processes",
        ["", *words, "ratios", "half-width", "measuring s"],
        [[*row, f"{seconds_in(runs, 'measure'):.2f}"]],
        f"`same` in 19 of 20: {met(20 * verdicts['same'] >= 19 * count)}.",
    )


def cpu(bench: Bench) -> None:
    device = next(name for name, kind in bench.devices().items() if kind == "cpu")
    case, count = bench.folder / "data.ini", bench.runs or 3
    case.write_text(CPU_CASE)
    answer = ask_peer("data_peer.py", "numpy", CPU_MIB)
    if isinstance(answer, str):
        raise SystemExit(f"NumPy did not run: {answer}")
    numpy_s, rows, multiples = statistics.median(answer[0][0]), [], []
    for name, targets in (("one side", device), ("two sides", f"{device},{device}")):
        seconds = []
        for floats in (4096, CPU_MIB * FLOATS_IN_MIB):
            words = f"{case} --on {targets} --set n={floats} --samples 2"
            runs = [bench.run(words) for _ in range(count + 1)][1:]  # the first fills the caches
            spent = {phase: seconds_in(runs, phase) for phase in (*VERDICT_PHASES, "other")}
            spent["measure"] -= seconds_sampling(runs)
            seconds.append(spent.values())
        added = [large - tiny for tiny, large in zip(*seconds, strict=True)]
        multiples.append(sum(added) / numpy_s)
        times = (f"{each:.3f}" for each in (*added, sum(added), numpy_s))
        rows.append([name, *times, f"{multiples[-1]:.1f}"])
    table(
        f"Seconds that two buffers of {CPU_MIB} MiB add to a run on the CPU (medians of {count})",
        ["", *VERDICT_PHASES, "other", "added", "NumPy", "times NumPy"],
        rows,
        "Each side has a random input and an output. `added` is the run at that size less the run "
        "at 16 KiB.",
        "It leaves out the start of OpenCL and the samples, and includes the checked launches.",
        f"NumPy fills {CPU_MIB} MiB with random floats, and compares it four times by array_equal.",
        f"One side, at most {MOST_TIMES_NUMPY} times NumPy: "
        f"{met(multiples[0] <= MOST_TIMES_NUMPY)}.",
    )
