"""What each release wrote and read. Nothing in its folder of tests/fixtures is ever edited.

The recordings of 0.3.0 are of tests/programs/solver_*, with `n=64 steps=2`, on an NVIDIA H200.
In opencl-wrong, the kernel `diffuse` is wrong at its last element."""

import csv
import json
import shlex

from harness import BUILD, ROOT, CommandTest

FIRST, LATEST = ROOT / "tests/fixtures/0.1.0", ROOT / "tests/fixtures/0.3.0"
CUDA, OPENCL, WRONG = (LATEST / "recordings" / name for name in ("cuda", "opencl", "opencl-wrong"))
# A result has these only where a time comes out so, or where both APIs ran.
CONDITIONAL = ("remark", "start_cuda_ns")


def fields(value, path=""):
    """Each field's path, with the type of its value, as in "run.host: str"."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    if isinstance(value, dict):
        kept = (key for key in value if key not in CONDITIONAL)
        return {field for key in kept for field in fields(value[key], f"{path}.{key}")}
    return {f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"}


def released(name):
    return json.loads((LATEST / "results" / name).read_text())


class Commands(CommandTest):
    def test_every_command_and_option_is_still_there(self):
        for release in (FIRST, LATEST):
            for command, options in json.loads((release / "options.json").read_text()).items():
                text = self.twinbench(command, "--help").stdout
                for option in options:
                    self.assertRegex(text, rf"(?m)^  {option}( |$)")

    def test_examples_still_copies_every_file(self):
        self.twinbench("examples")
        names = (LATEST / "examples.txt").read_text().split()
        self.assertIn("heat.ini", names)
        self.assertEqual([n for n in names if not (self.folder / "examples" / n).is_file()], [])


class ResultFiles(CommandTest):
    def assert_has_fields(self, result, name, *parts):
        for part in ("run", *parts):
            self.assertEqual(fields(released(name)[part], part) - fields(result[part], part), set())

    def test_each_opens_with_every_case_and_every_time(self):
        for path in (*FIRST.glob("results/*"), *LATEST.glob("results/*")):
            cases = json.loads(path.read_text())["cases"]
            for name in ("table", "markdown", "html"):
                text = self.twinbench("report", path, "--format", name).stdout
                for case in cases if "diff" not in path.name else ():
                    self.assertIn(case["workload"], text, f"{path.name} as {name}")
            rows = csv.DictReader(
                self.twinbench(
                    "report", path, "--format", "csv", "--unit", "ns"
                ).stdout.splitlines()
            )
            shown = [
                float(row["median"])
                for row in rows
                if (row["quantity"], row["clock"]) == ("time", "device")
            ]
            clocks = (side.get("clocks", {}) for case in cases for side in case["sides"])
            saved = [each["device"]["median_ns"] for each in clocks if "device" in each]
            for one, other in zip(shown, saved, strict=True):
                self.assertAlmostEqual(one / other, 1, places=5)

    def test_diff_still_writes_every_field(self):
        """The released recordings cannot be replayed, so the times come from a new run."""
        solver = f"{shlex.quote(str(BUILD / 'tests/programs/solver_opencl'))} n=64 steps=2"
        options = ("--on", self.cpu(), "--samples", 4)
        result, _ = self.measure("diff", OPENCL, WRONG, *options, status=1)
        runs = ("--run", solver, "--run", f"{solver} kernel")
        timed, _ = self.measure("diff", *runs, *options, status=1)
        result["run"] = timed["run"]
        result["program"]["kernels"] = timed["program"]["kernels"]
        self.assert_has_fields(result, "diff-differ.json", "program")

    def test_tune_still_writes_every_field(self):
        case = ROOT / "kernels/examples/blur.ini"
        options = ("--on", self.cpu(), "--samples", 4)
        result, _ = self.measure("tune", case, "--set", "x=8,16", *options)
        # Only a finalist other than the best has a ratio, and which get there depends on speed.
        of_rivals = {"tuning[].candidates[].ratio: number", "tuning[].candidates[].ci[]: number"}
        missing = fields(released("tune.json")["tuning"], "tuning") - fields(
            result["tuning"], "tuning"
        )
        self.assertLessEqual(missing, of_rivals)

    def test_a_shard_still_has_every_field(self):
        options = ("--on", self.cpu(), "--samples", 2, "--shard", "0/2")
        result, _ = self.measure("run", "empty", "--set", "block=32,64", *options)
        self.assert_has_fields(result, "shard-0.json", "shard")

    def test_released_shards_merge_into_what_merge_and_submit_wrote(self):
        result, _ = self.measure("merge", *sorted(LATEST.glob("results/shard-*")))
        old = released("merged.json")
        self.assertEqual(fields(old) - fields(result), set())
        self.assertEqual(result["shards"], old["shards"])
        self.assertEqual(
            *([case["sides"][0]["clocks"] for case in each["cases"]] for each in (result, old))
        )


class CaseFiles(CommandTest):
    def test_those_of_the_first_release_run(self):
        cases = sorted(FIRST.glob("*/*.ini"))
        result, _ = self.measure(
            "run", *cases, "--on", self.cpu(), "--samples", 2, "--set", "rounds=2", status=1
        )
        statuses = {case["workload"]: case["sides"][0]["status"] for case in result["cases"]}
        self.assertEqual(statuses.pop("blocks-as-global.ini"), "wrong")
        self.assertEqual(list(statuses.values()), ["ok"] * 6)

    def test_an_extracted_case_runs(self):
        case = LATEST / "extracted/case.ini"
        result, _ = self.measure("run", case, "--on", self.cpu(), "--samples", 2)
        self.assertEqual(result["cases"][0]["sides"][0]["status"], "ok")


class Recordings(CommandTest):
    def test_a_right_port_agrees(self):
        result, _ = self.measure("diff", CUDA, OPENCL, "--replays", 0)
        old = released("diff-agree.json")["program"]
        for field in ("outcome", "compared", "launches"):
            self.assertEqual(result["program"][field], old[field])

    def test_a_wrong_port_differs_where_it_did(self):
        result, _ = self.measure("diff", CUDA, WRONG, "--replays", 0, status=1)
        old = released("diff-differ.json")["program"]["divergence"]
        self.assertEqual((old["launch"], old["element"]), (2, 63))
        self.assertLessEqual(old.items(), result["program"]["divergence"].items())

    def test_each_keeps_its_code_data_and_launches(self):
        self.twinbench("extract", CUDA, WRONG, "--kernel", "diffuse", "--output", "case")
        written = {path.read_bytes() for path in (self.folder / "case").iterdir()}
        for name in ("cuda.cubin", "opencl.cl", "in.in"):
            self.assertTrue((LATEST / "extracted" / name).read_bytes() in written, name)
        for recording in (CUDA, OPENCL):
            trace = json.loads(self.twinbench("report", recording, "--format", "perfetto").stdout)
            launches = [each for each in trace["traceEvents"] if each.get("cat") == "kernel"]
            self.assertEqual([each["args"]["launch"] for each in launches], [1, 2, 3, 4, 5])
