"""A user's commands on one real OpenCL runtime, which .ci/runtimes.sh has installed and chosen.

Each side must be right, or fail in the one way that the runtime is known to. That such a statement
is true is then shown by doing what it implies.
"""

import json
import os
import re
import unittest
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, ROOT
from test_replay_programs import KINDS, KindsTest

QUICK = ("--samples", "2")
ON_POCL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}


class Runtime(NamedTuple):
    listed: str  # in `twinbench devices`
    fault: str = ""  # in the message of every side that is not right
    main_job: tuple[str, ...] = ("empty ok", "fft native ok", "count ok")
    has_timestamps: bool = True


RUNTIMES = {
    "pocl": Runtime("PoCL"),
    "pocl7": Runtime(
        "PoCL 7.1",
        r"^clFFT [\d.]+ is wrong on PoCL 7\.1: .* try library=vkfft",
        ("empty ok", "fft native wrong", "count ok", "fft vkfft ok"),
    ),
    "intel": Runtime(
        "Intel(R) OpenCL",
        r"^clFFT failed on Intel\(R\) OpenCL .* not compile; try library=vkfft\n.*error: ",
    ),
    "rusticl": Runtime(
        "rusticl",
        r"rusticl [\d.]+ cuts loops short, and ended a test loop after 65535 turns",
        ("empty ok", "fft native ok", "count wrong"),
        has_timestamps=False,
    ),
}
NAME = os.environ["TWINBENCH_RUNTIME"]
RUNTIME = RUNTIMES[NAME]


def outcome(case: dict) -> str:
    words = (case["workload"], case["params"].get("library"), case["sides"][0]["status"])
    return " ".join(filter(None, words))


class RealRuntime(KindsTest):
    def assert_right_or_explained(self, result: dict) -> None:
        for case in result["cases"]:
            for side in case["sides"]:
                if side["status"] not in ("ok", "unsupported"):
                    self.assertTrue(RUNTIME.fault, side["message"])
                    self.assertRegex(side["message"], RUNTIME.fault)

    def test_it_is_the_only_device(self) -> None:
        listing = self.twinbench("devices").stdout
        self.assertEqual(re.findall(r"(?m)^\w+:\d+", listing), ["opencl:0"])
        self.assertIn(RUNTIME.listed, listing)

    def test_the_main_job(self) -> None:
        is_right = all(each.endswith(" ok") for each in RUNTIME.main_job)
        words = ("-C", ROOT, "run-cuda", "run-opencl", f"RESULTS={self.folder}")
        done = self.twinbench(*words, program="make", status=0 if is_right else 2)
        result = json.loads((self.folder / "opencl.json").read_text())
        self.assertEqual(tuple(map(outcome, result["cases"])), RUNTIME.main_job)
        self.assert_right_or_explained(result)
        self.assertRegex(done.stdout, r"(?m)^summary")
        for side in (case["sides"][0] for case in result["cases"]):
            if side["status"] == "ok":
                self.assertGreater(side["clocks"]["wall"]["median_ns"], 0)
                if not RUNTIME.has_timestamps:
                    self.assertFalse({"events", "device"} & set(side["clocks"]))
                    self.assertIn("contradicts the device's timestamps", " ".join(side["notes"]))

    def test_the_examples(self) -> None:
        examples = sorted(ROOT.glob("kernels/examples/**/*.ini"))
        result, _ = self.measure("run", *examples, "--on", "opencl", *QUICK)
        self.assertEqual(len(result["cases"]), len(examples))
        statuses = {side["status"] for case in result["cases"] for side in case["sides"]}
        self.assertEqual(statuses, {"ok"})

    def test_every_lesson_is_shown(self) -> None:
        names = re.findall(r"(?m)^([a-z-]+)  +\S", self.twinbench("lesson").stdout)
        self.assertGreaterEqual(len(names), 8)
        status = {"pocl": 0, "intel": 4}.get(NAME, 1)
        done = self.twinbench("lesson", "all", "--json", "lessons.json", status=status)
        for name in names:
            self.assertRegex(done.stdout, rf"(?m)^{name}: ")
        unused = re.findall(r"(\w+), which this run did not use", " ".join(done.stdout.split()))
        self.assertEqual(set(unused), {"CUDA"})
        result = json.loads((self.folder / "lessons.json").read_text())
        self.assertEqual({case["label"].split("/")[0] for case in result["cases"]}, set(names))
        self.assert_right_or_explained(result)

    def test_record_and_diff(self) -> None:
        solver = BUILD / "tests/programs/solver_opencl"
        for name, words in (("right", []), ("port", ["port"]), ("faulty", ["port", "late=5"])):
            recorded = self.twinbench("record", "--output", name, "--", solver, *words)
            self.assertEqual(recorded.stdout, self.twinbench(*words, program=solver).stdout)
        program = self.measure("diff", "right", "port", *QUICK)[0]["program"]
        self.assertEqual((program["launches"], program["divergence"]), ([23, 23], None))
        self.assertTrue(any("ratio" in pair for pair in program["kernels"]), program)
        found = self.measure("diff", "right", "faulty", *QUICK, status=1)[0]["program"][
            "divergence"
        ]
        self.assertEqual((found["launch"], found["kernel"], found["element"]), (5, "diffuse", 7))

    def test_tune(self) -> None:
        words = ("--set", "x=8,32,65536", "--on", "opencl", *QUICK)
        (tuning,) = self.measure("tune", ROOT / "kernels/examples/blur.ini", *words)[0]["tuning"]
        timed = {each["settings"]["x"]: "median_ns" in each for each in tuning["candidates"]}
        self.assertEqual(timed, {8: True, 32: True, 65536: False})


class Intel(RealRuntime):
    def test_vkfft_does_the_length_that_clfft_cannot(self) -> None:
        words = "run fft --set length=1024 --set library=native,vkfft --on opencl".split()
        result, _ = self.measure(*words, *QUICK, status=4)
        self.assertEqual([*map(outcome, result["cases"])], ["fft native failed", "fft vkfft ok"])
        self.assert_right_or_explained(result)

    def test_portable_programs_from_pocl_agree(self) -> None:
        self.assert_each_kind_replays("opencl:0", {"spir-v"}, "--on", "opencl:0", env=ON_POCL)

    def test_a_program_from_spir_v_replays_here_and_pocl_refuses_it(self) -> None:
        folder, _ = self.record(KINDS, "spir-v")
        self.assertEqual(self.replay(folder)["replay"]["downloads"], 1)
        done = self.twinbench("replay", folder, "--on", "opencl:0", status=3, env=ON_POCL)
        self.assertIn("SPIR-V", done.stdout + done.stderr)

    def test_a_program_that_depends_on_the_runtime_is_caught_at_its_launch(self) -> None:
        folder, printed = self.record(KINDS, "vendor-path", env=ON_POCL)
        self.assertNotEqual(printed, self.twinbench("vendor-path", program=KINDS).stdout)
        self.write("both/pocl.icd", Path(ON_POCL["OCL_ICD_VENDORS"]).read_text())
        self.write("both/intel.icd", os.environ["OCL_ICD_VENDORS"])
        both = {"OCL_ICD_VENDORS": str(self.folder / "both")}
        for targets, env in (("opencl:0", None), ("opencl:0,opencl:1", both)):
            with self.subTest(targets):
                found = self.replay(folder, "--on", targets, status=1, env=env)["divergence"]
                place = (found["launch"], found["kernel"], found["element"])
                self.assertEqual(place, (3, "negate", 63))


class Pocl7(RealRuntime):
    def test_clfft_is_right_with_the_setting_that_is_advised(self) -> None:
        env = {"POCL_WORK_GROUP_METHOD": "cbs"}
        result, _ = self.measure("run", "fft", "--on", "opencl", *QUICK, env=env)
        self.assertEqual(outcome(result["cases"][0]), "fft native ok")


class Rusticl(RealRuntime):
    def test_loops_are_right_below_the_limit_that_is_stated(self) -> None:
        words = "run count --set outer=1 --set inner=65000,66000 --on opencl".split()
        result, _ = self.measure(*words, *QUICK, status=1)
        self.assertEqual([*map(outcome, result["cases"])], ["count ok", "count wrong"])


if __name__ == "__main__":
    unittest.main(defaultTest="RealRuntime" if NAME == "pocl" else NAME.capitalize())
