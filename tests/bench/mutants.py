"""Whether `twinbench diff` finds planted faults, and passes rewrites that do no harm.

What a change did is judged from the program's own output, in a run without twinbench.
"""

import json
import os
import random
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from mutant_subjects import SUBJECTS, Subject
from mutations import Change, every_change
from running import AGREE, CANNOT_TELL, DIFFER, Bench, met, table

SEED, FAULTS = 1, 350  # of which about a tenth change nothing
LEAST_MUTANTS, LEAST_REWRITES, LEAST_SHARE = 300, 100, 0.95
# For each code of Python's `array`, a relative gap that is more than rounding.
CLEAR_GAP = {"f": 1e-4, "d": 1e-11, "I": 0}
HOST = [sys.executable, "-SB", str(Path(__file__).with_name("mutant_host.py"))]
TIMEOUT_S = 120


@dataclass
class Trial:
    name: str
    change: Change
    effect: str  # on the output: "none", "faint" (no more than rounding might do) or "clear"
    code: int | None = None  # of `diff`, which is not asked about a fault with no effect
    answer: str = ""
    is_blamed: bool = False
    report: str = ""

    def is_miss(self) -> bool:
        if not self.change.causes:
            return self.code != AGREE
        return self.effect != "none" and not self.is_blamed


def effect_of(subject: Subject, before: dict, after: dict, is_rewrite: bool) -> str:
    """A rewrite's gaps are set against an array's largest value, since its sums may cancel."""
    if before == after:
        return "none"
    for name, values in before.items():
        limit = CLEAR_GAP[subject.buffers[name][0]]
        floor = max(map(abs, values)) if is_rewrite else 0
        pairs = zip(values, after[name], strict=True)
        if not all(abs(old - new) <= limit * max(abs(old), floor) for old, new in pairs):
            return "clear"
    return "faint"


class Checker:
    def __init__(self, twinbench: Path, device: str, folder: Path) -> None:
        self.twinbench, self.device, self.folder = twinbench, device, folder
        # The jobs fill the cores, so each PoCL needs only one. Its versions name that differently.
        self.env = os.environ | {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
        self.originals: dict[str, dict] = {}

    def spawn(self, words: list) -> subprocess.CompletedProcess:
        command = ["timeout", "-k", "5", str(TIMEOUT_S), *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, env=self.env, check=False)

    def command(self, name: str) -> list[str]:
        return [*HOST, str(self.folder / f"{name}.json")]

    def output(self, name: str, program: Subject) -> dict:
        (self.folder / f"{name}.json").write_text(json.dumps(asdict(program)))
        done = self.spawn(self.command(name))
        if done.returncode:
            raise SystemExit(f"{name} exits with {done.returncode}:\n{done.stderr}")
        return json.loads(done.stdout)

    def attempt(self, name: str, change: Change) -> Trial:
        original, saved = name.split("-")[0], self.folder / f"{name}.result.json"
        outputs = self.originals[original], self.output(name, change.program)
        trial = Trial(name, change, effect_of(SUBJECTS[original], *outputs, not change.causes))
        if not change.causes and trial.effect == "clear":
            raise SystemExit(f"{name} is no harmless rewrite: {change.what}")
        if change.causes and trial.effect == "none":
            return trial
        runs = [
            word for one in (original, name) for word in ("--run", shlex.join(self.command(one)))
        ]
        options = ["--on", self.device, "--replays", 0, "--json", saved]  # which times nothing
        saved.unlink(missing_ok=True)
        done = self.spawn([self.twinbench, "diff", *runs, *options])
        trial.code, trial.report = done.returncode, done.stdout + done.stderr
        found = json.loads(saved.read_text())["program"] if saved.exists() else {}
        trial.answer = found.get("answer") or done.stderr.strip()
        at = found.get("divergence") or {}
        named = {at.get("kernel"), at.get("second_kernel")}
        if at.get("cause") in ("unpaired", "order"):  # the launch that shows it may be a later one
            named |= set(re.findall(r"\w+", " ".join(found["evidence"])))
        is_named = not change.kernels or bool(named & set(change.kernels))
        trial.is_blamed = trial.code == DIFFER and at.get("cause") in change.causes and is_named
        return trial

    def run(self, changes: dict[str, Change]) -> list[Trial]:
        names = sorted({name.split("-")[0] for name in changes})
        jobs = int(os.environ.get("TWINBENCH_JOBS") or len(os.sched_getaffinity(0)))
        with ThreadPoolExecutor(jobs) as pool:
            outputs = pool.map(self.output, names, [SUBJECTS[name] for name in names])
            self.originals = dict(zip(names, outputs, strict=True))
            return list(pool.map(self.attempt, changes, changes.values()))


def sample(changes: dict[str, Change], count: int | None) -> dict[str, Change]:
    """The same every time: every rewrite and FAULTS faults, or else `count` of those."""
    chance = random.Random(SEED)
    faults = [name for name, change in changes.items() if change.causes]
    names = [name for name in changes if name not in faults] + chance.sample(faults, FAULTS)
    chance.shuffle(names)
    return {name: changes[name] for name in names[:count]}


def counts(title: str, trials: list[Trial], *more: object) -> list[object]:
    codes = [trial.code for trial in trials]
    known = [codes.count(code) for code in (AGREE, DIFFER, CANNOT_TELL)]
    return [title, len(trials), *known, len(trials) - sum(known), *more]


def by_kind(trials: list[Trial]) -> dict[str, list[Trial]]:
    kinds = sorted({trial.change.kind for trial in trials})
    return {kind: [t for t in trials if t.change.kind == kind] for kind in kinds} | {"all": trials}


def share(what: str, count: int, total: int) -> str:
    holds = total > 0 and count >= LEAST_SHARE * total
    return f"{what}: {count} of {total}; at least {LEAST_SHARE:.0%}: {met(holds)}"


def none(what: str, trials: list[Trial], code: int) -> str:
    count = sum(trial.code == code for trial in trials)
    return f"{what}: {count}; none: {met(bool(trials) and not count)}"


def report(trials: list[Trial]) -> None:
    rewrites = [trial for trial in trials if not trial.change.causes]
    faults = [trial for trial in trials if trial.change.causes]
    mutants = [trial for trial in faults if trial.effect != "none"]
    head = ["change", "tried", "exit 0", "exit 1", "exit 5", "other"]
    table(
        "Mutants that change what the host receives",
        [*head, "rightly blamed"],
        [counts(k, some, sum(t.is_blamed for t in some)) for k, some in by_kind(mutants).items()],
        f"at least {LEAST_MUTANTS} mutants: {met(len(mutants) >= LEAST_MUTANTS)}",
        none("exit 0", mutants, AGREE),
        share(
            "blamed on the right kernel or call", sum(t.is_blamed for t in mutants), len(mutants)
        ),
        f"{sum(t.effect == 'faint' for t in mutants)} of these change the output by no more than "
        f"rounding might. Not counted: {len(faults) - len(mutants)} that change no output.",
    )
    table(
        "Rewrites that only round or order differently",
        [*head, "change some bits"],
        [
            counts(kind, some, sum(trial.effect != "none" for trial in some))
            for kind, some in by_kind(rewrites).items()
        ],
        f"at least {LEAST_REWRITES} rewrites: {met(len(rewrites) >= LEAST_REWRITES)}",
        none("exit 1", rewrites, DIFFER),
        share("exit 0", sum(trial.code == AGREE for trial in rewrites), len(rewrites)),
    )
    misses = sorted(filter(Trial.is_miss, trials), key=lambda t: (t.code, t.change.kind, t.name))
    if misses:
        print("\nMisses. To repeat one: make bench ARGS='mutants --only NAME --keep FOLDER'")
    for trial in misses:
        print(f"  {trial.name}: {trial.change.what}\n      exit {trial.code}: {trial.answer}")


def checker(bench: Bench) -> None:
    changes = every_change()
    if not bench.only:
        changes = sample(changes, bench.runs)
    elif unknown := set(bench.only.split(",")) - set(changes):
        raise SystemExit(f"--only takes names such as heat-17, and not '{min(unknown)}'")
    else:
        changes = {name: changes[name] for name in bench.only.split(",")}
    folder = (bench.keep or bench.folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    cpu = next(name for name, kind in bench.devices().items() if kind == "cpu")
    trials = Checker(bench.program, cpu, folder).run(changes)
    if not bench.only:
        report(trials)
        return
    for trial in trials:
        print(f"\n{trial.name}: {trial.change.what}\nIts effect on the output: {trial.effect}")
        print(trial.report, end="")
