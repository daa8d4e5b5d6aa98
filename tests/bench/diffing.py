"""How long `twinbench diff` takes to line up two recordings of a million launches."""

import json
import shutil

from running import Bench, met, table

COUNTS = (100_000, 1_000_000)
MOST_SECONDS, MOST_GROWTH = 10, 15
CANNOT_TELL = 5  # the exit code where some launches have no data


def lining_up(bench: Bench) -> None:
    program = bench.program.resolve().parents[1] / "tests/programs/calls_opencl"
    folder, saved = bench.folder / "recording", bench.folder / "diff.json"
    rows: list[list[object]] = []
    notes = []
    for data, name in (("0", "times alone"), ("1GiB", "with data")):
        seconds = []
        for count in COUNTS:
            bench.spawn("record", "--output", folder, "--data", data, "--", program, "many", count)
            finished = bench.spawn(
                "diff", folder, folder, "--replays", 0, "--json", saved, may_exit=CANNOT_TELL
            )
            shutil.rmtree(folder)
            found = json.loads(saved.read_text())["program"]
            if found["launches"] != [count, count] or found["divergence"]:
                raise SystemExit(f"diff is wrong about a recording and itself: {found['answer']}")
            seconds.append(finished.seconds)
            rows.append(
                [name, count, found["compared"], f"{seconds[-1]:.2f}", f"{finished.peak_mb:.0f}"]
            )
        growth = seconds[1] / seconds[0]
        notes += [
            f"{name}: a million in {MOST_SECONDS} s: {met(seconds[1] <= MOST_SECONDS)}",
            f"{name}: ten times the launches take {growth:.1f} times as long; "
            f"at most {MOST_GROWTH}: {met(growth <= MOST_GROWTH)}",
        ]
    head = ["recording", "launches", "compared", "seconds", "peak MB"]
    table("diff of a recording with itself, with no replay", head, rows, *notes)
