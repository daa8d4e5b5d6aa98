"""--shard, merge, the row for each card, and what submit does with no cluster."""

import json
import os
import subprocess

from harness import PROGRAM
from synthetic import ReportTest, case, result, side, target, untimed

SWEEP = ["count", "--set", "outer=1,2,3,4,5", "--set", "inner=2", "--samples", "6"]
NO_SLURM = {"PATH": "/nonexistent"}


def shard(index, count=3, cases=7, plan="p", device="Synthetic GPU"):
    """What --shard INDEX/COUNT leaves of a sweep over `outer`."""
    own = [case(side("cuda:0"), params={"outer": i}) for i in range(index, cases, count)]
    facts = {"index": index, "count": count, "cases": cases, "plan": plan, "node": f"n{index}"}
    return {**result(*own, targets=[target("cuda:0", device=device)]), "shard": facts}


def card(host, *times, device="Synthetic GPU", doubt=40, **fields):
    own = [case(side("cuda:0", ns, doubt, **fields), params={"n": i}) for i, ns in enumerate(times)]
    return result(*own, targets=[target("cuda:0", device=device, identity=host)], host=host)


class MergeTest(ReportTest):
    def merge(self, *results, status=0):
        done = self.twinbench("merge", *self.save(*results), "--json", "all.json", status=status)
        self.lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
        self.said = " ".join((done.stdout + done.stderr).split())
        return json.loads((self.folder / "all.json").read_text())


class Shards(MergeTest):
    def test_shards_have_each_case_once_with_all_its_sides(self):
        both = f"{self.cpu()},{self.cpu()}"
        parts = [self.measure("run", *SWEEP, "--on", both, "--shard", f"{i}/2")[0] for i in (0, 1)]
        outers = [[entry["params"]["outer"] for entry in part["cases"]] for part in parts]
        self.assertEqual(outers, [[1, 3, 5], [2, 4]])
        merged = self.merge(*reversed(parts))
        self.assertEqual([entry["params"]["outer"] for entry in merged["cases"]], [1, 2, 3, 4, 5])
        self.assertEqual(merged["cases"][1]["sides"], parts[1]["cases"][0]["sides"])
        self.assertEqual(len(merged["cases"][1]["sides"]), 2)

    def test_a_shard_with_no_cases_succeeds_and_is_saved(self):
        part, _ = self.measure("run", *SWEEP, "--shard", "7/8")
        self.assertEqual((part["cases"], part["shard"]["cases"]), ([], 5))

    def test_the_plan_covers_values_and_included_files(self):
        def plan(*words):
            return self.measure("run", "k.ini", "--shard", "1/2", *words)[0]["shard"]["plan"]

        self.write("k.ini", "[values]\nn = int 4\n[opencl]\nfile = k.cl\ncall = k(n)\nglobal = 1\n")
        self.write("k.cl", '#include "k.h"\nkernel void k(int n) {}\n')
        self.write("k.h", "")
        first = plan()
        self.assertEqual(plan(), first)
        self.assertNotEqual(plan("--set", "n=5"), first)
        self.write("k.h", "#define EDITED\n")
        self.assertNotEqual(plan(), first)

    def test_a_bad_share_is_refused(self):
        for text, cause in [("2", "INDEX/COUNT"), ("2/2", "from 0 to 1"), ("0/1001", "1000")]:
            self.refused("run", "empty", "--shard", text, saying=cause)

    def test_a_missing_shard_is_named_and_never_a_complete_baseline(self):
        merged = self.merge(shard(0), shard(2), status=4)
        self.assertEqual([entry["params"]["outer"] for entry in merged["cases"]], [0, 2, 3, 5, 6])
        self.assertIn("for lack of shard 1", self.said)
        done = self.twinbench("compare", "all.json", "all.json", status=5)
        self.assertIn("lacks shard 1", done.stdout)
        self.merge(shard(0), shard(1), shard(2))
        self.twinbench("compare", "all.json", "all.json")

    def test_a_shard_that_was_cut_short_or_failed_keeps_the_rest(self):
        short, failed = shard(0), shard(1)
        del short["cases"][1:]
        failed["cases"][0]["sides"] = [untimed("cuda:0", "failed", "the card fell off")]
        self.assertEqual(len(self.merge(short, failed, shard(2), status=4)["cases"]), 5)
        self.assertIn("on n0: it finished 1 of its 3 cases", self.said)
        self.assertIn("on n1: count on cuda:0: the card fell off", self.said)

    def test_one_shard_is_a_baseline_only_for_that_shard(self):
        self.merge(shard(0), shard(1), shard(2))
        self.twinbench("compare", "0.json", "0.json")
        self.twinbench("compare", "0.json", "all.json", status=5)

    def test_shards_that_do_not_belong_together_are_refused(self):
        for other, cause in [
            (shard(0), "are both shard 0"),
            (shard(1, count=4), "one of 4"),
            (shard(1, plan="edited"), "different runs"),
        ]:
            self.refused("merge", *self.save(shard(0), other), saying=cause)

    def test_unlike_devices_stay_apart(self):
        merged = self.merge(shard(0, 2), shard(1, 2, device="Other GPU"))
        self.assertEqual([each["name"] for each in merged["targets"]], ["cuda:0@n0", "cuda:0@n1"])
        self.assertIn("unlike devices", self.said)


class Cards(MergeTest):
    def verdicts(self, *cards):
        self.merge(*cards)
        rows = {line.split()[0]: line for line in self.lines if " GPU " in line}
        return [rows[each["run"]["host"]].partition(" GPU ")[2] for each in cards]

    def test_a_slow_card_is_pointed_out_among_those_of_its_model(self):
        found = self.verdicts(
            card("a", 100_000, 400_000),
            card("b", 100_000, 400_000),
            card("c", 100_000, 576_000),
            card("d", 800_000, 800_000, device="Other GPU"),
        )
        expected = ["200 1.00 not slower"] * 2 + ["240 1.20 SLOWER in 1 of 2"]
        self.assertEqual(found, [*expected, "800 - no other to compare"])
        self.assertIn("slow card c (c) takes 1.44", self.said)

    def test_no_card_is_blamed_for_noise_or_a_small_gap(self):
        found = self.verdicts(
            card("a", 100_000),
            card("b", 100_000),
            card("c", 100_000),
            card("d", 103_000),
            card("e", 110_000, doubt=9000),
            card("f", 150_000, disturbed="other work"),
        )
        verdicts = [row.split(" ", 2)[2] for row in found]
        self.assertEqual(verdicts, ["not slower"] * 4 + ["cannot tell in 1 of 1"] * 2)


class SubmitWithoutSlurm(ReportTest):
    def test_its_absence_is_a_clear_error(self):
        words = ["submit", "--shards", "2", "--json", "r.json", "--", "run", "empty"]
        self.assertIn("needs Slurm", self.twinbench(*words, status=3, env=NO_SLURM).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_mistakes_are_refused_before_anything_is_submitted(self):
        run = ["--", "run", "empty"]
        for words, cause in [
            (["--shards", "2", "--", "run", "emty"], "emty"),
            (["--shards", "2", "--", "devices"], "-- run"),
            (["--shards", "2", *run, "--shard", "0/2"], "gives run its --shard"),
            (["--shards", "1001", *run], "1000"),
            (["--shards", "2", "--nodes", "all", *run], "either"),
            (["--shards", "2", "--sbatch", "--array=0-9", *run], "--array"),
            (["--shards", "2", "--sbatch", "'--comment=a\nb'", *run], "line break"),
        ]:
            self.refused("submit", "--json", "r.json", *words, saying=cause)

    def test_arguments_and_paths_stay_text_in_the_script(self):
        name = "it's $(touch x) `touch y`;\n\"*"
        self.write(f"{name}/k.cl", "kernel void k() {}\n")
        self.write(f"{name}/k.ini", "[opencl]\nfile = k.cl\ncall = k()\nglobal = 1\n")
        words = ["--shards", "2", "--json", f"{name}/r.json", "--", "run", f"{name}/k.ini"]
        script = self.twinbench("submit", "--dry-run", *words, env=NO_SLURM).stdout
        self.assertIn("#SBATCH --array=0-1\n", script)
        self.assertIn(str(PROGRAM.resolve()), script)
        environment = {**os.environ, "SLURM_ARRAY_TASK_ID": "1"}
        subprocess.run(["bash", "-c", script], env=environment, capture_output=True, check=True)
        part = json.loads((self.folder / name / "r.json.shards/shard-1.json").read_text())
        self.assertEqual(part["shard"]["index"], 1)
        self.assertEqual([path.name for path in self.folder.iterdir()], [name])
