"""twinbench tune against Kernel Tuner's brute force, each from cold caches."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from running import Bench, met, table

HERE = Path(__file__).resolve().parent
CASE = HERE.parents[1] / "kernels/examples/blur.ini"
MACROS = {"x": "GROUP_X", "y": "GROUP_Y", "each_x": "EACH_X", "each_y": "EACH_Y"}
LARGE = {
    "x": [8, 16, 32, 64, 128],
    "y": [1, 2, 4, 8, 16],
    "each_x": [1, 2, 4],
    "each_y": [1, 2, 4, 8],
}
SMALL = {"x": [8, 32, 128], "y": [1, 4], "each_x": [1, 4], "each_y": [1, 4]}
WHERE = ["{x} * {y} <= 1024", "({x} * {each_x} + 4) * ({y} * {each_y} + 4) <= 12000"]  # 48 KB
HEAD = ["target", "candidates", "tune, s", "peer, s", "sooner"]
HEAD += ["in the peer's search", "by the peer, afresh", "by `run`, afresh"]


def from_cold(bench: Bench, *command: object) -> tuple[float, str]:
    """How long it took, and its last words if it failed."""
    cache = tempfile.mkdtemp(dir=bench.folder)
    names = (
        "XDG_CACHE_HOME",
        "CUDA_CACHE_PATH",
        "POCL_CACHE_DIR",
        "CUPY_CACHE_DIR",
        "PYCUDA_CACHE_DIR",
    )
    start = time.monotonic()
    done = subprocess.run(
        list(map(str, command)),
        env={**os.environ, **dict.fromkeys(names, cache)},
        capture_output=True,
        text=True,
        check=False,
    )
    failure = f"exit {done.returncode}: {done.stderr.strip()[-300:]}" if done.returncode else ""
    return time.monotonic() - start, failure


def side_by_side(bench: Bench, common: list[str], target: str, *winners: list[int]) -> str:
    if winners[0] == winners[1]:
        return "one winner"
    sets = [
        f"--set={side}:{name}={value}"
        for side, winner in enumerate(winners, 1)
        for name, value in zip(MACROS, winner, strict=True)
    ]
    # Their totals may differ, which `run` refuses unless the case allows it.
    case, path = bench.folder / "blur.ini", bench.folder / "pair.json"
    text = CASE.read_text().replace("file = ", f"file = {CASE.parent}/")
    case.write_text(f"{text}\n[verify]\ngeometry = free\n")
    bench.spawn("run", case, "--on", f"{target},{target}", *common, *sets, "--json", path)
    found = json.loads(path.read_text())["cases"][0]["comparison"]
    ratio, (low, high) = found["ratio"], found["ci"]
    return f"{ratio:.3f} ({low:.3f} to {high:.3f}), {met(ratio <= 1.01)}"


def ask_peer(bench: Bench, facts: dict) -> tuple[float, str, dict[tuple, float]] | None:
    """How long it took, its version, and each candidate's time; or None if it failed."""
    job, answer = (bench.folder / f"{name}.json" for name in ("job", "peer"))
    job.write_text(json.dumps(facts))
    seconds, failure = from_cold(bench, sys.executable, HERE / "kernel_tuner_peer.py", job, answer)
    if failure:
        print(f"\nKernel Tuner failed on {facts['api']}, with {failure}")
        return None
    peer = json.loads(answer.read_text())
    return seconds, peer["version"], {tuple(values): ms for values, ms in peer["ms"]}


def by_the_peer_afresh(bench: Bench, facts: dict, theirs: tuple, ours: tuple) -> str:
    """Its search reads each candidate 7 times. Here the two winners get 1,000 readings each."""
    if theirs == ours:
        return "one winner"
    either = " or ".join(
        " and ".join(f"{name} == {value}" for name, value in zip(facts["space"], each, strict=True))
        for each in (theirs, ours)
    )
    answer = ask_peer(bench, facts | {"where": [either], "options": {"iterations": 1000}})
    if not answer:
        return "failed"
    _, _, times = answer
    ratio = times[ours] / times[theirs]
    return f"{ratio:.3f}, {met(ratio <= 1.01)}"


def race(bench: Bench, target: str, space: dict[str, list[int]], size: int) -> list[object]:
    ours = (bench.keep or bench.folder) / f"tune-{target.split(':')[0]}.json"
    common = [f"--set=width={size}", f"--set=height={size}"]
    sets = [f"--set={name}={','.join(map(str, values))}" for name, values in space.items()]
    where = [f"--where={each.format(**{name: name for name in MACROS})}" for each in WHERE]
    seconds, failure = from_cold(
        bench, bench.program, "tune", CASE, "--on", target, *common, *sets, *where, "--json", ours
    )
    if failure:
        raise SystemExit(f"tune on {target}: {failure}")
    result = json.loads(ours.read_text())
    best = [result["tuning"][0]["best"][name] for name in MACROS]
    row = [target, len(result["tuning"][0]["candidates"]), f"{seconds:.1f}"]
    if not importlib.util.find_spec("kernel_tuner"):
        return [*row, "not installed", *"----"]
    api = target.split(":")[0]
    facts = {
        "api": api,
        "device": result["targets"][0]["device"],
        "source": str(CASE.with_suffix(".cu" if api == "cuda" else ".cl")),
        "size": size,
        "space": {MACROS[name]: values for name, values in space.items()},
        "where": [each.format(**MACROS) for each in WHERE],
        "options": {},
    }
    answer = ask_peer(bench, facts)
    if not answer:
        return [*row, "failed", *"----"]
    peer_seconds, version, times = answer
    peer_best = min(times, key=times.__getitem__)
    ratio = times.get(tuple(best), float("nan")) / times[peer_best]
    return [
        *row,
        f"{peer_seconds:.1f} (version {version})",
        f"{peer_seconds / seconds:.2f}x, {met(peer_seconds >= 3 * seconds)}",
        f"{ratio:.3f}, {met(ratio <= 1.01)}",
        by_the_peer_afresh(bench, facts, peer_best, tuple(best)),
        side_by_side(bench, common, target, list(peer_best), best),
    ]


def report(bench: Bench, targets: list[str], space: dict[str, list[int]], size: int) -> None:
    table(
        f"tune against Kernel Tuner's brute force: blur.ini at {size} x {size}, from cold caches",
        HEAD,
        [race(bench, target, space, size) for target in targets],
        "Targets, for 200 or more candidates on a GPU: 3 times sooner, and within 1% of its best.",
        "The last three columns are our winner's time over the peer's winner's. In the peer's",
        "search its winner is the luckiest, so each tool then measures the two afresh.",
        "Both tools verify every candidate.",
        "The peer needs `pip install kernel_tuner`, with pyopencl, and cuda-python for CUDA.",
    )


def gpu(bench: Bench) -> None:
    report(bench, bench.chosen(["cuda", "opencl"]), LARGE, 2048)


def cpu(bench: Bench) -> None:
    name = next(name for name, kind in bench.devices().items() if kind == "cpu")
    report(bench, [name], SMALL, 512)
