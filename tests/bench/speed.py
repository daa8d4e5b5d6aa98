"""How soon the answer comes: beside other timers, and as a whole process."""

import statistics

from running import Bench, ask_peer, median_of, met, table

DURATIONS_NS = [0, 10_000, 100_000]
PEERS = {
    "do_bench": "an event pair around each launch, with L2 flushed before it",
    "do_bench_cudagraph": "many launches replayed as one graph, which is cheaper than a stream",
    "cupy_benchmark": "an event pair around each launch from Python, with its launch cost",
    "nvbench": "cold: an event pair behind a hold, with L2 flushed; batch: back to back; means",
}


def peer_answers(name: str) -> list[dict] | str:
    if name != "nvbench":
        return ask_peer("peer.py", name, *DURATIONS_NS)
    answers = []
    for duration_ns in DURATIONS_NS:
        answer = ask_peer("peer.py", name, duration_ns)
        if isinstance(answer, str):
            return answer
        answers += answer
    return answers


def row(name: str, duration_ns: int, reading_ns: float, times_ms: list[float]) -> list[object]:
    error_us = (reading_ns - duration_ns) / 1e3
    slowest = f"{max(times_ms):.1f}" if len(times_ms) > 1 else "-"
    return [
        name,
        duration_ns // 1000,
        f"{reading_ns / 1e3:.2f}",
        f"{error_us:+.2f}",
        f"{statistics.median(times_ms):.1f}",
        slowest,
    ]


def peers(bench: Bench) -> None:
    rows, notes, ours_ms, theirs_ms = [], [], {each: [] for each in DURATIONS_NS}, []
    repeats, names = 3, bench.chosen(list(PEERS))
    for duration_ns in DURATIONS_NS:
        for targets in ("cuda", "opencl", "cuda,opencl"):
            words = f"spin --set duration={duration_ns}ns --on {targets}"
            runs = [bench.run(words).result["cases"][0]["sides"] for _ in range(repeats)]
            for api, sides in zip(targets.split(","), zip(*runs, strict=True), strict=True):
                times_ms = [side["measuring_ns"] / 1e6 for side in sides]
                ours_ms[duration_ns] += times_ms
                name = f"twinbench {api} {'paired' if ',' in targets else 'alone'}"
                for clock in ("device", "net") if targets == "cuda" else ("net",):
                    reading_ns = statistics.median(median_of(side, clock) for side in sides)
                    rows.append(row(f"{name}, {clock}", duration_ns, reading_ns, times_ms))
    for name in names:
        answers = peer_answers(name)
        if isinstance(answers, str):
            notes.append(f"{name} was left out: {answers}")
            continue
        notes.append(f"{name}: {PEERS[name]}")
        for duration_ns, answer in zip(DURATIONS_NS, answers, strict=True):
            theirs_ms += [answer["seconds"] * 1e3] * (name == "do_bench")
            for mode, reading_ns in answer["readings_ns"].items():
                rows.append(row(name + mode, duration_ns, reading_ns, [answer["seconds"] * 1e3]))
    rows.sort(key=lambda each: each[1])
    notes.append(
        "Every reading but `net` includes a launch by design, so part of its error is real time."
    )
    notes.append(
        f"twinbench: medians of {repeats} new processes; the time covers warm-up and every clock."
    )
    notes.append(f"The slowest side took {max(max(each) for each in ours_ms.values()):.1f} ms.")
    for duration_ns, their_ms in zip(DURATIONS_NS, theirs_ms, strict=False):
        sooner = their_ms / statistics.median(ours_ms[duration_ns])
        notes.append(
            f"10 times sooner than do_bench at {duration_ns // 1000} us (median): "
            f"{sooner:.1f}, {met(sooner >= 10)}."
        )
    head = ["timer", "spin us", "reads us", "error us", "answer ms", "slowest ms"]
    table("A kernel of known length, beside other timers", head, rows, *notes)


def rerun(bench: Bench, title: str, words: str, limit_s: float) -> None:
    bench.run(words)  # fills the caches
    runs = [bench.run(words) for _ in range(5)]
    spent = [run.result["run"]["time_spent"] for run in runs]
    rows = [
        [phase.removesuffix("_ns"), f"{statistics.median(each[phase] for each in spent) / 1e6:.0f}"]
        for phase in spent[0]
    ]
    slowest = max(run.seconds for run in runs)
    rows.append(
        ["the whole process", f"{statistics.median(run.seconds for run in runs) * 1e3:.0f}"]
    )
    table(
        f"{title}, with warm caches (medians of 5)",
        ["phase", "ms"],
        rows,
        "`other` is mostly the drivers' teardown.",
        f"At most {limit_s} s: the slowest took {slowest:.2f} s, {met(slowest <= limit_s)}.",
    )


def process(bench: Bench) -> None:
    rerun(bench, "The default run", "", 2)
    rerun(bench, "The matmul example", "kernels/examples/matmul.ini", 1)
