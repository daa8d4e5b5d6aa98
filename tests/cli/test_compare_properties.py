"""The regression check, on seeded runs whose true times and faults are known."""

import json
import random

from synthetic import ReportTest, case, once, result, side

LIMIT = 1.05
RUNS = ("old", "new")
FAULTS = [
    "disturbed",
    "throttled",
    "work-elsewhere",
    "host-time-unexplained",
    "single-reading",
    "noise",
]


def reading(draw, true_ns, faults):
    """What a run with these faults could have recorded."""
    ns, hz, fields, codes = true_ns, 2e9, {}, []
    if "throttled" in faults:
        hz *= draw.uniform(0.5, 0.98)
        ns *= 2e9 / hz
        codes.append("throttled")
    if "disturbed" in faults:
        share = draw.uniform(0.09, 0.8)
        ns *= draw.uniform(1, 2 / (1 - share))
        fields |= {"disturbed": "other work", "others_share": share}
    enqueue_ns = ns / 2
    if "host-time-unexplained" in faults:
        ns -= draw.uniform(0, enqueue_ns)
        codes.append("host-time-unexplained")
    if "work-elsewhere" in faults:
        ns *= draw.uniform(0.01, 1)
        codes.append("work-elsewhere")
    if "single-reading" in faults:
        device = once(ns * draw.uniform(1, 10))
    else:
        doubt = ns * (draw.uniform(0.05, 0.3) if "noise" in faults else 0.001)
        ns += doubt * draw.uniform(-0.5, 0.5)
        device = {"median_ns": ns, "ci_ns": [ns - doubt, ns + doubt], "samples_ns": [ns] * 2}
    notes = {"notes": codes, "note_codes": codes, "note_severities": ["warning"] * len(codes)}
    clocks = {"device": device, "enqueue": once(enqueue_ns)}
    return side("cuda:0", clocks=clocks, figures={"clock_hz": hz}, **fields, **notes)


class KnownTruth(ReportTest):
    def setUp(self):
        super().setUp()
        self.draw = draw = random.Random(31)
        self.ratios = [draw.choice([0.05, 0.8, 1, 1.04, 1.06, 1.3, 17, 1e4]) for _ in range(1500)]
        self.faults = {
            run: [{fault for fault in FAULTS if draw.random() < 0.15} for _ in self.ratios]
            for run in RUNS
        }
        self.sides = {run: [self.measured(run, i) for i in range(len(self.ratios))] for run in RUNS}

    def measured(self, run, i):
        return reading(
            self.draw, 1e6 * (self.ratios[i] if run == "new" else 1), self.faults[run][i]
        )

    def judged(self):
        runs = [
            result(*[case(each, params={"i": i}) for i, each in enumerate(self.sides[run])])
            for run in RUNS
        ]
        done = self.twinbench("compare", *self.save(*runs), "--format", "json", status=1)
        return json.loads(done.stdout)["sides"]

    def test_no_answer_is_false_and_no_certain_slowdown_is_hidden(self):
        sides = self.judged()
        self.assertEqual({each["outcome"] for each in sides}, {"ok", "slower", "cannot tell"})
        for ratio, old, new, each in zip(self.ratios, *self.faults.values(), sides, strict=True):
            with self.subTest(ratio=ratio, old=old, new=new, side=each):
                self.assertNotEqual(each["outcome"], "ok" if ratio > LIMIT else "slower")
                is_unbounded = "work-elsewhere" in old or "single-reading" in new
                if ratio == 1e4 and not is_unbounded and "work-elsewhere" not in new:
                    self.assertEqual(each["outcome"], "slower")
                if old <= {"disturbed", "throttled"} and not new:  # the slowdown is as it looks
                    self.assertEqual(each["outcome"] == "slower", each["ci"][0] > LIMIT)

    def test_following_the_advice_settles_every_side(self):
        for _ in range(6):
            undecided = [
                (i, s) for i, s in enumerate(self.judged()) if s["outcome"] == "cannot tell"
            ]
            for i, each in undecided:
                named = [(doubt["run"], doubt["code"]) for doubt in each["doubts"]]
                self.assertEqual(len(each["advice"]), len(named))
                self.assertTrue(named, each)
                for run, code in named:
                    if code != "noise":  # which every run has some of
                        self.assertIn(code, self.faults[run][i], each)
                    self.faults[run][i].discard(code)
                    self.sides[run][i] = self.measured(run, i)
        self.assertEqual(undecided, [])
