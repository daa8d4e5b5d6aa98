"""What `twinbench record` costs: each launch's time, and a million launches' memory."""

import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from running import Bench, met, table

ROUNDS, LAUNCHES = 9, 20_000
MOST_ADDED_US, MOST_ADDED_MB = 5, 100


@dataclass
class Run:
    seconds: float
    peak_mb: float  # of the largest process
    output: str

    def us_a_launch(self) -> float:
        return float(self.output.split()[0]) / 1000


@dataclass
class Subject:
    name: str
    command: list[object]  # which takes a number of launches
    variables: dict[str, str]


def programs_of(bench: Bench) -> Path:
    return bench.program.resolve().parents[1] / "tests/programs"


def subjects(bench: Bench) -> list[Subject]:
    programs, devices = programs_of(bench), bench.devices()
    opencl: list[object] = [programs / "calls_opencl", "many"]
    cuda: list[object] = [programs / "calls_cuda", programs / "calls_kernels.ptx", "many"]
    present = {(name.split(":")[0], kind) for name, kind in devices.items()}
    known = {
        ("cuda", "gpu"): Subject("CUDA, GPU", cuda, {}),
        ("opencl", "gpu"): Subject("OpenCL, GPU", opencl, {}),
        ("opencl", "cpu"): Subject("OpenCL, CPU", opencl, {"TWINBENCH_TEST_CPU": "1"}),
    }
    return [
        one for key, one in known.items() if key in present and Path(str(one.command[0])).exists()
    ]


def execute(words: list[object], variables: dict[str, str]) -> Run:
    start = time.monotonic()
    command = [str(word) for word in words]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env={**os.environ, **variables},
    ) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)}: exit {os.waitstatus_to_exitcode(status)}")
    return Run(time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6, output)


def launch(bench: Bench, subject: Subject, count: int, data: str | None = None) -> Run:
    """Records it with this --data, or runs it alone."""
    folder = bench.folder / "recording"
    shutil.rmtree(folder, ignore_errors=True)
    start = [bench.program, "record", "--output", folder, "--data", data, "--"] if data else []
    return execute([*start, *subject.command, count], subject.variables)


def cost(bench: Bench) -> None:
    rows: list[list[object]] = []
    for subject in subjects(bench):
        launch(bench, subject, 2, "0")  # fills the runtime's cache of builds
        pairs = [
            [launch(bench, subject, LAUNCHES, data).us_a_launch() for data in (None, "0")]
            for _ in range(bench.runs or ROUNDS)
        ]
        added = sorted(recorded - alone for alone, recorded in pairs)
        middle = statistics.median(added)
        alone = statistics.median(pair[0] for pair in pairs)
        rows.append(
            [
                subject.name,
                f"{alone:.2f}",
                f"{middle:.2f}",
                f"{added[0]:.2f} to {added[-1]:.2f}",
                met(middle <= MOST_ADDED_US),
            ]
        )
    table(
        "Recording times alone, in us a launch",
        ["", "alone", "added", "range", f"at most {MOST_ADDED_US}"],
        rows,
        f"Medians over {bench.runs or ROUNDS} pairs of processes, each of {LAUNCHES:,} "
        "different launches with a wait after every 100.",
    )


def scale(bench: Bench) -> None:
    rows: list[list[object]] = []
    folder = bench.folder / "recording"
    for subject in subjects(bench):
        for data in (None, "0"):  # each has its own build, and a cold compiler's memory would count
            launch(bench, subject, 2, data)
        for count in (100_000, 1_000_000):
            alone = launch(bench, subject, count)
            for data in ("0", "1GiB"):
                run = launch(bench, subject, count, data)
                opened = execute([programs_of(bench) / "list_recording", folder, "count"], {})
                if int(opened.output) != count:
                    raise SystemExit(
                        f"{subject.name}: {opened.output} of {count} launches were recorded"
                    )
                added = run.peak_mb - alone.peak_mb
                size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
                rows.append(
                    [
                        subject.name,
                        f"{count:,}",
                        data,
                        f"{alone.seconds:.1f}",
                        f"{run.seconds:.1f}",
                        f"{size:.0f}",
                        f"{opened.seconds:.2f}",
                        f"{added:.0f}",
                        met(added <= MOST_ADDED_MB),
                    ]
                )
    head = [
        "",
        "launches",
        "--data",
        "alone, s",
        "recorded, s",
        "disk, MB",
        "opening, s",
        "added MB",
    ]
    table("Recording many launches", [*head, f"at most {MOST_ADDED_MB}"], rows)
