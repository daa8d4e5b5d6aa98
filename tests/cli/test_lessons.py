"""Lessons run on what there is, and draw their conclusions from the numbers."""

import json
import re

import synthetic
from harness import ROOT, CommandTest

NAMES = ["events", "async", "cycles", "units", "dead-code", "last-kernel", "warm-up", "math"]
CLOCKS = {"prepare", "first", "enqueue", "wall", "events", "profile", "device", "net"}
US = 1000


def side(target, **readings):
    """Synthetic readings, by the name of a clock or a figure."""
    clocks = {
        name: synthetic.clock(ns, ns / 1000) for name, ns in readings.items() if name in CLOCKS
    }
    figures = {name: value for name, value in readings.items() if name not in CLOCKS}
    return {
        "target": target,
        "status": "ok",
        "measuring_ns": 1,
        "clocks": clocks,
        "figures": figures,
    }


def events(effect):
    cold, synced, marked = (133, 40, 29) if effect else (24, 24, 24)
    readings = {"cold_ns": cold * US, "synced_ns": synced * US, "events": marked * US}
    return {"fft": [side("cuda:0", profile=24 * US, **readings)]}


def async_(effect):
    readings = {"enqueue": (4 if effect else 39) * US, "wall": 40 * US, "copy_alone_ns": 9 * US}
    return {
        f"{kind} 8192": [side("cuda:0", copy_next_ns=45 * US, **readings)]
        for kind in ("c2c", "r2c")
    }


def cycles(effect):
    raced = {"median": 20000, "ci": [-5000 if effect else 19990, 20010]}
    stamps = {"cycles": 20000, "clock_hz": 2e9, "stamped_ns": 10 * US, "stamp_as_int": -7}
    return {
        "stamps": [
            side(
                "cuda:0",
                raced_cycles=raced,
                net=10 * US,
                events=(16 if effect else 10) * US,
                **stamps,
            )
        ]
    }


def units(effect):
    second = side("opencl:0", events=13 * US, device=(4 if effect else 6) * US)
    return {"empty": [side("cuda:0", events=8 * US, device=4 * US), second]}


def dead_code(effect):
    def time(store, optimiser, outer):
        return US if effect and optimiser == "on" and store != "recurrence" else outer * 8 * US

    loops = {
        f"store={store} optimiser={optimiser} outer={outer}": [
            side("cuda:0", device=time(store, optimiser, outer), host_ns=outer * US)
        ]
        for store in ("count", "j", "i", "zero", "recurrence")
        for optimiser in ("on", "off")
        for outer in (58, 232)
    }
    crowd = {
        f"block={n}": [side("cuda:0", device=232 * 8 * US * (1 if effect else n))]
        for n in (1, 4, 8, 16, 64)
    }
    return loops | crowd


def last_kernel(effect):
    return {
        "fft": [
            side("opencl:0", record_ns=(400 if effect else 7990) * US, records=1, device=8000 * US)
        ]
    }


def warm_up(effect):
    return {
        "fft": [side("cuda:0", prepare=5000 * US, first=(120 if effect else 12) * US, wall=12 * US)]
    }


def math(effect):
    return {
        "default": [side("opencl:0", device=(110 if effect else 220) * US)],
        "precise": [side("opencl:0", device=220 * US)],
    }


# For each lesson: its readings, what it says with the effect, and what it says without.
CONCLUSIONS = {
    "events": (
        events,
        ["93.0 us is the cold first call", "11.0 us is the sync", "5.00 us is the events' own"],
        ["does not show"],
    ),
    "async": (async_, ["seems to take 10 times as long", "4 KiB, is billed"], ["does not show"]),
    "cycles": (
        cycles,
        ["the race gave a wrong answer", "read 6.00 us more", "every 2.15 s"],
        ["race does not show", "overhead does not show"],
    ),
    "units": (units, ["They agree on `device`"], ["does not show on any clock"]),
    "dead-code": (
        dead_code,
        ["removed 4 of the 5", "size for: recurrence;", "16 threads win"],
        ["does not show", "does not beat"],
    ),
    "last-kernel": (last_kernel, ["covers only 5%", "20 times as long"], ["does not show"]),
    "warm-up": (warm_up, ["first call takes 10 times as long"], ["does not show"]),
    "math": (math, ["takes 2.0 times as long"], ["does not show"]),
}


class Lessons(CommandTest):
    def replay(self, name, experiments):
        cases = [
            synthetic.case(*sides, label=f"{name}/{label}") for label, sides in experiments.items()
        ]
        self.write("r.json", json.dumps(synthetic.result(*cases)))
        return " ".join(self.twinbench("lesson", name, "--from", "r.json").stdout.split())

    def test_they_are_listed(self):
        lines = self.twinbench("lesson").stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines if line[:1].islower()], NAMES)

    def test_each_conclusion_changes_with_the_readings(self):
        for name in NAMES:
            with self.subTest(name):
                readings, present, absent = CONCLUSIONS[name]
                shown, hidden = (
                    self.replay(name, readings(True)),
                    self.replay(name, readings(False)),
                )
                self.assertIn("recorded on Synthetic GPU", shown)
                for phrase in present:
                    self.assertIn(phrase, shown)
                for phrase in absent:
                    self.assertIn(phrase, hidden)
                    self.assertNotIn(phrase, shown)
                self.assertNotIn(present[0], hidden)

    def test_a_recording_that_lacks_readings_concludes_nothing(self):
        for name in NAMES:
            said = self.replay(name, {"other": [side("cuda:0", wall=US)]})
            # A conclusion is a paragraph under a target's name, or under "together".
            after_the_machine = said.partition("synthetic-host")[2]
            paragraphs = re.findall(r"(?:cuda:0|together) ([A-Z][^.]*)", after_the_machine)
            self.assertIn("the rule", after_the_machine)
            self.assertEqual([each for each in paragraphs if "left out" not in each], [], name)

    def test_all_run_here_within_two_screens(self):
        self.every_device()
        once = {
            "POCL_WORK_GROUP_SPECIALIZATION": "0"
        }  # or PoCL compiles again for each launch shape
        done = self.twinbench("lesson", "all", "--json", "r.json", env=once)
        pages = done.stdout.split("\n\n\n")
        self.assertEqual([page.split(":")[0] for page in pages], NAMES)
        for page in pages:
            self.assertLessEqual(len(page.splitlines()), 72)
            self.assertLessEqual(max(map(len, page.splitlines())), 100)
            self.assertRegex(page, r"(?s)wrong.*right.*in us.*the rule")
            self.assertEqual("cuda:" in page, "left out    CUDA" not in page)
        replayed = self.twinbench("lesson", "--from", "r.json").stdout
        self.assertEqual(replayed.count("recorded on"), len(NAMES))

    def test_the_kept_recording_replays_both_apis(self):
        done = self.twinbench("lesson", "all", "--from", ROOT / "results/lessons.json")
        self.assertEqual(done.stdout.count("recorded on NVIDIA"), len(NAMES))
        self.assertNotIn("left out", done.stdout)

    def test_bad_usage_gets_one_line(self):
        self.write("r.json", json.dumps(synthetic.showcase()))
        self.refused("lesson", "evnets", saying="did you mean 'events'")
        self.refused("lesson", "math", "--from", "r.json", saying="has no recording of math")
        self.refused(
            "lesson", "math", "--from", "r.json", "--on", "cuda", saying="measures nothing"
        )
        self.refused("lesson", "math", "--on", "cuda:99", saying="CUDA", status=3)
