"""What `twinbench record` costs the program, and how long its replay takes."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from running import Bench, met, table

ROUNDS, LAUNCHES, COUNTS = 3, 20_000, (1_000, 100_000, 1_000_000)
MOST_FACTOR, MOST_SECONDS_A_GIB, MOST_ADDED_US, MOST_ADDED_MB = 1.1, 1, 5, 100
MOST_GROWTH = 12  # for ten times the launches
FLOATS = 1 << 22
FEW_SNAPSHOTS = ("--launches", 1)  # which shortens only what follows the program
# The solver's words, and how often it moves an array between the host and the device.
SOLVERS = {"200 steps": (["steps=200"], 2), "20 round trips": (["steps=20", "roundtrip"], 42)}
# Stands between `record` and the program, to measure the program apart from what follows it.
STOPWATCH = """
import os, sys, time
start = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6)
sys.exit(status != 0)
"""


@dataclass
class Run:
    seconds: float  # of the program
    peak_mb: float
    after_seconds: float  # of the rest of the command, in which `record` fills the snapshots
    whole_peak_mb: float  # of the command's largest process
    output: str

    def us_a_launch(self) -> float:
        return float(self.output.split()[0]) / 1000


@dataclass
class Replayed:
    once_seconds: float  # one pass, with its downloads checked
    seconds: float  # the whole command, which starts the device, compiles, checks and times
    peak_mb: float


@dataclass
class Subject:
    name: str
    solver: Path
    many: list[object]  # which takes a number of launches


def programs_of(bench: Bench) -> Path:
    return bench.program.resolve().parents[1] / "tests/programs"


def subjects(bench: Bench) -> list[Subject]:
    """Each API that has a device. The programs take a GPU where there is one."""
    programs = programs_of(bench)
    cuda: list[object] = [programs / "calls_cuda", programs / "calls_kernels.ptx", "many"]
    known = {
        "cuda": Subject("CUDA", programs / "solver_cuda", cuda),
        "opencl": Subject(
            "OpenCL", programs / "solver_opencl", [programs / "calls_opencl", "many"]
        ),
    }
    devices = bench.devices()
    present = [api for api in known if f"{api}:0" in devices and known[api].solver.exists()]
    return [known[api] for api in bench.chosen(present)]


def watch(program: list[object], before: tuple[object, ...] = ()) -> Run:
    command = [str(word) for word in (*before, sys.executable, "-SIc", STOPWATCH, *program)]
    start = time.monotonic()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(command, stdout=out, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        whole = time.monotonic() - start
        child.returncode = code = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if code:
            raise SystemExit(f"{' '.join(map(str, program))}: exit {code}\n{errors.read()}")
        output = out.read()
    seconds, peak_mb = map(float, output.split()[-2:])
    return Run(seconds, peak_mb, whole - seconds, usage.ru_maxrss * 1024 / 1e6, output)


def record(bench: Bench, program: list[object], *options: object) -> Run:
    folder = bench.folder / "recording"
    shutil.rmtree(folder, ignore_errors=True)
    return watch(program, (bench.program, "record", "--output", folder, *options, "--"))


def replay(bench: Bench, launches: int | None = None) -> Replayed:
    """The last recording, which must reproduce what the program received."""
    saved = bench.folder / "replay.json"
    done = bench.spawn("replay", bench.folder / "recording", "--samples", 2, "--json", saved)
    found = json.loads(saved.read_text())["program"]
    if launches and found["launches"][0] != launches:
        raise SystemExit(f"{found['launches'][0]} of {launches} launches were recorded")
    (device,) = found["replay"]["devices"]
    if not device["target"].endswith(":0"):
        raise SystemExit(f"the program found no GPU, and ran on {device['target']}")
    return Replayed(device["pass_ns"] / 1e9, done.seconds, done.peak_mb)


def in_turn(bench: Bench, program: list[object], *last: object) -> list[tuple[Run, Run]]:
    """Alone and recorded, the last time with these options."""
    options = [FEW_SNAPSHOTS] * ((bench.runs or ROUNDS) - 1) + [last]
    return [(watch(program), record(bench, program, *each)) for each in options]


def program_row(bench: Bench, subject: Subject, name: str) -> list[object]:
    words, arrays = SOLVERS[name]
    program: list[object] = [subject.solver, f"n={FLOATS}", *words]
    gib = arrays * FLOATS * 4 / 2**30
    pairs = in_turn(bench, program)
    alone = statistics.median(pair[0].seconds for pair in pairs)
    recorded = statistics.median(pair[1].seconds for pair in pairs)
    most, once = MOST_FACTOR * alone + MOST_SECONDS_A_GIB * gib, replay(bench).once_seconds
    return [
        f"{subject.name}, {name}",
        *(f"{figure:.2f}" for figure in (gib, alone, recorded, most)),
        met(recorded <= most),
        f"{pairs[-1][1].after_seconds:.2f}",
        f"{once:.2f}",
        met(once <= alone),
    ]


def launch_row(bench: Bench, subject: Subject) -> list[object]:
    runs = in_turn(bench, [*subject.many, LAUNCHES], *FEW_SNAPSHOTS)
    pairs = [(alone.us_a_launch(), recorded.us_a_launch()) for alone, recorded in runs]
    added = sorted(recorded - alone for alone, recorded in pairs)
    return [
        subject.name,
        f"{statistics.median(pair[0] for pair in pairs):.2f}",
        f"{statistics.median(added):.2f}",
        f"{added[0]:.2f} to {added[-1]:.2f}",
        met(statistics.median(added) <= MOST_ADDED_US),
    ]


def cost(bench: Bench) -> None:
    chosen = subjects(bench)
    for subject in chosen:  # fills the runtime's cache of builds
        watch([subject.solver, f"n={FLOATS}", "steps=1"])
        watch([*subject.many, 2])
    head = ["", "GiB moved", "alone", "recorded", "at most", "", "snapshots", "one replay"]
    table(
        f"Recording and replaying a solver of {FLOATS:,} floats, in seconds",
        [*head, "at most alone"],
        [program_row(bench, subject, name) for subject in chosen for name in SOLVERS],
        f"Medians over {bench.runs or ROUNDS} pairs of whole processes. The limit is {MOST_FACTOR} "
        f"times the time alone, plus {MOST_SECONDS_A_GIB} s a GiB.",
        "`record` fills the snapshots once the program has ended. One replay leaves out starting "
        "the device and compiling.",
    )
    table(
        "Recording a launch, in us",
        ["", "alone", "added", "range", f"at most {MOST_ADDED_US}"],
        [launch_row(bench, subject) for subject in chosen],
        f"Medians over {bench.runs or ROUNDS} pairs of processes, each of {LAUNCHES:,} "
        "different launches with a wait after every 100.",
    )


def scale(bench: Bench) -> None:
    rows: list[list[object]] = []
    verdicts: list[list[object]] = []
    for subject in subjects(bench):
        watch([*subject.many, 2])  # a cold compiler's memory would count
        measured = []
        for count in COUNTS:
            alone, run = watch([*subject.many, count]), record(bench, [*subject.many, count])
            disk_mb = sum(map(os.path.getsize, (bench.folder / "recording").iterdir())) / 1e6
            again = replay(bench, count)
            seconds = (alone.seconds, run.seconds, run.after_seconds, again.once_seconds)
            peaks = (run.peak_mb - alone.peak_mb, run.whole_peak_mb, again.peak_mb)
            rows.append(
                [subject.name, f"{count:,}", *(f"{each:.2f}" for each in (*seconds, again.seconds))]
                + [f"{each:.0f}" for each in (*peaks, disk_mb)]
            )
            measured.append((alone, run, again))
        (_, least, least_again), (_, few, few_again), (alone, run, again) = measured
        for what, figure, most in (
            ("growth of the recorded time", run.seconds / few.seconds, MOST_GROWTH),
            ("growth of one replay", again.once_seconds / few_again.once_seconds, MOST_GROWTH),
            ("one replay over the time alone", again.once_seconds / alone.seconds, 1),
            ("MB added to the program", run.peak_mb - alone.peak_mb, MOST_ADDED_MB),
            ("MB added to `record`", run.whole_peak_mb - least.whole_peak_mb, MOST_ADDED_MB),
            ("MB added to `replay`", again.peak_mb - least_again.peak_mb, MOST_ADDED_MB),
        ):
            verdicts.append([f"{subject.name}: {what}", f"{figure:.2f}", most, met(figure <= most)])
    times = ["alone, s", "recorded, s", "snapshots, s", "one replay, s", "`replay`, s"]
    sizes = ["added MB", "`record`, MB", "`replay`, MB", "disk, MB"]
    table("Recording and replaying many launches", ["", "launches", *times, *sizes], rows)
    table(
        f"With {COUNTS[-1]:,} launches",
        ["", "measured", "at most", ""],
        verdicts,
        f"A command's memory is the peak of its largest process, less that with {COUNTS[0]:,}.",
    )
