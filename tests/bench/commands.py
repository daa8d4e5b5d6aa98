"""How long each command and the library take, as whole processes, on a small and a large input."""

import array
import json
import random
import shutil
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from processes import ROOT
from running import CANNOT_TELL, Bench, Finished
from scale import synthetic_result
from twins import HERE, Twins

sys.path.append(str(ROOT / "tests/library"))
from building import build_caller

WRONG = 1  # the exit code
SMALL = 4096  # elements
PHASES_SHOWN = 3
REFERENCE = """
void scale(const float *x, float *y, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] * 1.5f;
}
"""


@dataclass
class Inputs:
    """Makes what the commands read, and spells their words. None of this is timed."""

    bench: Bench
    on_gpu: bool
    made: set[Path] = field(default_factory=set)

    def path(self, name: str) -> Path:
        return self.bench.folder / name

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.path(name), ignore_errors=True)
        return self.path(name)

    def once(self, name: str, make: Callable[[Path], object]) -> Path:
        if self.path(name) not in self.made:
            make(self.path(name))
            self.made.add(self.path(name))
        return self.path(name)

    def twinbench(self, *words: object) -> list[object]:
        return [self.bench.program, *words]

    def measuring(self, *words: object) -> list[object]:
        """A CPU's times seldom get narrow enough, so it would spend all of --max-time sampling."""
        brief = [] if self.on_gpu else ["--max-time", 0.2]
        return self.twinbench(*words, *brief, "--json", self.path("result.json"))

    def case(self, twins: Twins) -> Path:
        return twins.write(self.path("case.ini"), self.on_gpu)

    def run(self, twins: Twins, n: int, *words: object) -> list[object]:
        return self.measuring("run", self.case(twins), "--set", f"n={n}", *words)

    def recorded_program(self, name: str) -> Path:
        return self.bench.program.resolve().parents[1] / "tests/programs" / name

    def solver(self, side: int, n: int) -> list[object]:
        """The second side rounds differently, so equal hashes do not spare a comparison."""
        name = "solver_cuda" if self.on_gpu and side == 0 else "solver_opencl"
        return [self.recorded_program(name), f"n={n}", "steps=10", *["rounding"] * side]

    def launches(self, count: int) -> list[object]:
        return [self.recorded_program("calls_opencl"), "many", count]

    def record(self, folder: Path, command: list[object]) -> list[object]:
        return self.twinbench("record", "--output", folder, "--", *command)

    def recording(self, name: str, command: list[object]) -> Path:
        return self.once(name, lambda path: self.bench.execute(self.record(path, command)))

    def solver_recordings(self, n: int) -> list[Path]:
        return [self.recording(f"solver-{side}-{n}", self.solver(side, n)) for side in range(2)]

    def result(self, cases: int) -> Path:
        return self.once(f"cases-{cases}.json", lambda path: synthetic_result(path, cases))


def write_npy(path: Path, count: int) -> None:
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({count},), }}".ljust(117) + "\n"
    numbers = random.Random(1)
    block = array.array("f", (numbers.uniform(1, 2) for _ in range(SMALL))).tobytes()
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
        file.writelines(block for _ in range(count // SMALL))


def file_fill(inputs: Inputs, n: int) -> list[object]:
    data = inputs.once(f"x-{n}.npy", lambda path: write_npy(path, n))
    return inputs.run(Twins(f"x = in float[n] file({data.name})\ny = out float[n]"), n)


def sequence(inputs: Inputs, turns: int) -> list[object]:
    sides = ("cuda", "opencl") if inputs.on_gpu else ("opencl",)
    steps = "".join(f"[{side}.add]\ncall = add(x, y, t)\n" for side in sides)
    buffers = "x = inout float[n] random(1, 2)\ny = scratch float[n]"
    more = f"[sequence]\nsteps = for(t, turns, add, swap(x, y))\n{steps}"
    return inputs.run(Twins(buffers, "", more=more), SMALL, "--set", f"turns={turns}")


def reference(inputs: Inputs, n: int) -> list[object]:
    inputs.once("scale.c", lambda path: path.write_text(REFERENCE))
    return inputs.run(Twins(more="[reference]\nfile = scale.c\ncall = scale(x, y, n)"), n)


def expect(inputs: Inputs, n: int) -> list[object]:
    def save(path: Path) -> None:
        inputs.bench.execute(inputs.run(Twins(), n, "--samples", 2, "--save-outputs", path))

    return inputs.run(Twins(), n, "--expect", inputs.once(f"expected-{n}", save))


def fft(inputs: Inputs, length: int, batch: int) -> list[object]:
    return inputs.measuring("run", "fft", "--set", f"length={length}", "--set", f"batch={batch}")


def sweep(inputs: Inputs, cases: int) -> list[object]:
    sizes = ",".join(str(SMALL * 16 * (1 + index)) for index in range(cases))
    return inputs.measuring("run", inputs.case(Twins()), "--set", f"n={sizes}")


def tune(inputs: Inputs, n: int) -> list[object]:
    values = ["--set", f"n={n}", "--set", "group=32,64,128,256"]
    return inputs.measuring("tune", inputs.case(Twins()), *values)


def draft(inputs: Inputs, kernels: int) -> list[object]:
    files = []
    for name, start, space in (("cu", "__global__", ""), ("cl", "kernel", "global ")):
        rest = f"({space}float *y) {{ y[0] = 1; }}\n"
        more = "".join(f"{start} void other_{index}{rest}" for index in range(kernels))
        files.append(inputs.path(f"many.{name}"))
        text = (HERE / f"twins.{name}").read_text() + more
        if not files[-1].exists() or files[-1].read_text() != text:
            files[-1].write_text(text)
    return inputs.twinbench("draft", *files, "--cuda-kernel", "scale", "--opencl-kernel", "scale")


def diff_launches(inputs: Inputs, count: int) -> list[object]:
    folder = inputs.recording(f"launches-{count}", inputs.launches(count))
    return inputs.twinbench("diff", folder, folder, "--replays", 0)


def replay(inputs: Inputs, n: int) -> list[object]:
    return inputs.twinbench("replay", inputs.recording(f"solver-0-{n}", inputs.solver(0, n)))


def extract(inputs: Inputs, n: int) -> list[object]:
    options = ["--kernel", "diffuse", "--output", inputs.fresh("extracted")]
    return inputs.twinbench("extract", *inputs.solver_recordings(n), *options)


def library(inputs: Inputs, steps: int) -> list[object]:
    build = inputs.bench.program.resolve().parents[1]
    caller = inputs.once(
        "caller", lambda path: build_caller(path.name, build, path.parent, inputs.on_gpu)
    )
    apis, samples = (("cuda", "gpu"), 0) if inputs.on_gpu else (("cpu", "cpu"), 20)
    works = [f"{api}:plain:{steps}" for api in apis]
    return [caller, inputs.path("result.json"), samples, *works]


Words = Callable[[Inputs, int], list[object]]  # the command for an input of some size


@dataclass
class Row:
    words: Words
    large: int
    unit: str = "elements"
    small: int = SMALL
    may_exit: int = 0
    large_compiles: bool = False  # other code than the small input does


def running(twins: Twins) -> Words:
    return lambda inputs, n: inputs.run(twins, n)


def saving(option: str) -> Words:
    return lambda inputs, n: inputs.run(Twins(), n, option, inputs.fresh("saved"))


def reporting(*options: str) -> Words:
    return lambda inputs, cases: inputs.twinbench("report", inputs.result(cases), *options)


HALVES = Twins("x = in half[n] random(1, 2)\ny = out half[n]", "negate_half(x, y)")
STRUCTS = Twins(
    "x = in Particle[n] random(1, 100)\ny = out Particle[n]",
    "move(x, y)",
    more="[types]\nParticle = float position[3], float mass, int id",
)
FORMULA = Twins("x = in float[n] formula(2 + sin(i * 0.001) + i % 7)\ny = out float[n]")
BACKWARDS = "scale_backwards(x, y)"
ANY_ORDER = Twins(second_call=BACKWARDS, more="[verify]\norder = any")
ROWS = {
    "float": Row(running(Twins()), 2**25),
    "half": Row(running(HALVES), 2**25),
    "struct": Row(running(STRUCTS), 2**22),
    "formula": Row(running(FORMULA), 2**25),
    "file": Row(file_fill, 2**25),
    "any-order": Row(running(ANY_ORDER), 2**22),
    "wrong": Row(running(Twins(second_call=BACKWARDS)), 2**22, may_exit=WRONG),
    "sequence": Row(sequence, 10_000, "launches", 10),
    "reference": Row(reference, 2**25),
    "save-outputs": Row(saving("--save-outputs"), 2**25),
    "expect": Row(expect, 2**25),
    "fft-wide": Row(lambda inputs, batch: fft(inputs, 1024, batch), 2**14, "x 1024", 4),
    "fft-long": Row(
        lambda inputs, length: fft(inputs, length, 8), 2**20, "x 8", 1024, large_compiles=True
    ),
    "sweep": Row(sweep, 20, "cases", 2),
    "tune": Row(tune, 2**23),
    "explain": Row(lambda inputs, n: inputs.run(Twins(second_group="4"), n, "--explain"), 2**23),
    "check": Row(
        lambda inputs, n: inputs.twinbench("check", inputs.case(Twins()), "--set", f"n={n}"), 2**25
    ),
    "draft": Row(draft, 5000, "kernels", 1),
    "record": Row(
        lambda inputs, n: inputs.record(inputs.fresh("recorded"), inputs.solver(0, n)), 2**23
    ),
    "record-many": Row(
        lambda inputs, count: inputs.record(inputs.fresh("recorded"), inputs.launches(count)),
        50_000,
        "launches",
        100,
    ),
    "replay": Row(replay, 2**23),
    "diff": Row(lambda inputs, n: inputs.measuring("diff", *inputs.solver_recordings(n)), 2**23),
    "diff-many": Row(diff_launches, 50_000, "launches", 100, CANNOT_TELL),
    "extract": Row(extract, 2**23),
    "report": Row(reporting(), 3000, "cases", 1),
    "report-html": Row(reporting("--format", "html"), 3000, "cases", 1),
    "compare": Row(
        lambda inputs, cases: inputs.twinbench("compare", *[inputs.result(cases)] * 2),
        3000,
        "cases",
        1,
        CANNOT_TELL,
    ),
    "library": Row(library, 100_000, "steps", 100),
}
# Commands whose input has no size.
FIXED: dict[str, Callable[[Inputs], list[object]]] = {
    "devices": lambda inputs: inputs.twinbench("devices"),
    "fft-table": lambda inputs: inputs.measuring("fft-table", "--set", "length=512,8192"),
    "lesson": lambda inputs: inputs.twinbench(
        "lesson", "events", "--json", inputs.path("result.json")
    ),
    "handout": lambda inputs: inputs.twinbench("lesson", "all", "--recorded", "--format", "html"),
    "merge": lambda inputs: inputs.twinbench("merge", ROOT / "results/fft-table.json"),
    "examples": lambda inputs: inputs.twinbench("examples", inputs.fresh("examples")),
}


def time_command(inputs: Inputs, words: Callable[[], list[object]], may_exit: int) -> Finished:
    """The run of median length, with its result file if it wrote one."""
    runs, saved = [], inputs.path("result.json")
    for _ in range(inputs.bench.runs or 1):
        command = words()
        saved.unlink(missing_ok=True)
        runs.append(inputs.bench.execute(command, may_exit))
        runs[-1].result = json.loads(saved.read_text()) if saved.exists() else {}
    middle = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == middle)


def largest_phases(run: Finished) -> str:
    spent = dict(run.result.get("run", {}).get("time_spent", {}))
    spent.pop("total_ns", None)
    spent["start_ns"] = spent.pop("start_cuda_ns", 0) + spent.pop("start_opencl_ns", 0)
    largest = sorted(spent.items(), key=lambda phase: -phase[1])[:PHASES_SHOWN]
    return ", ".join(f"{name.removesuffix('_ns')} {ns / 1e9:.2f}" for name, ns in largest if ns)


def print_row(*cells: str) -> None:
    print("  {:<13}{:>8}{:>21}{:>9}{:>8}{:>9}  {}".format(*cells).rstrip(), flush=True)


def costs(run: Finished) -> list[str]:
    return [f"{run.cpu_seconds:.2f}", f"{run.peak_mb:.0f}", largest_phases(run)]


def time_sizes(inputs: Inputs, name: str, row: Row) -> None:
    for size in (row.small, row.large) if row.large_compiles else (row.small,):
        inputs.bench.execute(row.words(inputs, size), row.may_exit)  # fills the caches
    small = time_command(inputs, lambda: row.words(inputs, row.small), row.may_exit)
    large = time_command(inputs, lambda: row.words(inputs, row.large), row.may_exit)
    figures = [f"{large.seconds:.2f}", *costs(large)]
    print_row(name, f"{small.seconds:.2f}", f"{row.large:,} {row.unit}", *figures)


def time_fixed(inputs: Inputs, name: str) -> None:
    inputs.bench.execute(FIXED[name](inputs))  # fills the caches
    run = time_command(inputs, lambda: FIXED[name](inputs), 0)
    print_row(name, f"{run.seconds:.2f}", "-", "-", *costs(run))


def every(bench: Bench) -> None:
    inputs, names, failed = Inputs(bench, bench.has_gpu()), bench.chosen([*ROWS, *FIXED]), []
    sides = "CUDA against OpenCL" if inputs.on_gpu else "two OpenCL sides, with --max-time 0.2"
    print(f"\nWhole processes, with warm caches: {sides}")
    print_row("", "small s", "large input", "large s", "CPU s", "peak MB", "its largest phases, s")
    for name in names:
        try:
            if name in ROWS:
                time_sizes(inputs, name, ROWS[name])
            else:
                time_fixed(inputs, name)
        except SystemExit as failure:
            print(f"  {name}: FAILED: {failure}", flush=True)
            failed.append(name)
    if failed:
        raise SystemExit(f"these rows failed: {', '.join(failed)}")
