"""An output file named `-` is standard output, which then has nothing else."""

import json
import re
import shlex

from harness import BUILD, PROGRAM, ROOT
from synthetic import ReportTest, case, result, side

EXAMPLES = ROOT / "kernels/examples"
SOLVER = shlex.quote(str(BUILD / "tests/programs/solver_opencl"))
CASE = """[values]
block = int 8
[buffers]
y = out int[64]
[opencl]
file = k.cl
call = k(y)
global = 64
local = block
"""


class StandardOutput(ReportTest):
    def tearDown(self):
        self.assertEqual(list(self.folder.glob("-*")), [])

    def result_of(self, *words):
        done = self.twinbench(*words, "--json", "-")
        self.assertEqual(json.loads(done.stdout)["format"], 1)
        return json.loads(done.stdout), done.stderr

    def shell(self, script, status=0):
        return self.twinbench("-c", script, PROGRAM, program="bash", status=status)

    def test_measuring_commands_print_their_table_on_standard_error(self):
        self.write("case.ini", CASE)
        self.write("k.cl", 'kernel void k(global int *y) { y[get_global_id(0)] = 1; printf("?"); }')
        quick = ["--on", self.cpu(), "--samples", 6]
        for words in (
            ["run", "case.ini", *quick],
            ["tune", "case.ini", "--set", "block=8,16", *quick],
            ["fft-table", "--set", "length=8", "--set", "batch=1", "--set", "kind=c2c", *quick],
            ["lesson", "units", "--on", self.cpu()],
        ):
            with self.subTest(words[0]):
                found, table = self.result_of(*words)
                self.assertEqual(found["cases"][0]["sides"][0]["status"], "ok")
                self.assertIn(self.cpu(), table)

    def test_what_recorded_programs_print_stays_out_of_it(self):
        self.cpu()
        solver = f"echo chatter; TWINBENCH_TEST_CPU=1 {SOLVER} n=64 steps=2"
        words = ["diff", "--run", solver, "--run", solver, "--keep", "kept", "--replays", 0]
        found, _ = self.result_of(*words)
        self.assertIn("program", found)
        self.assertIn("program", self.result_of("replay", "kept/first", "--samples", 6)[0])

    def test_a_patch_can_be_piped_to_git(self):
        self.twinbench("examples", ".")
        words = ["run", "decay.ini", "--on", self.cpu(), "--explain", "--patch", "-"]
        done = self.twinbench(*words)
        self.assertTrue(done.stdout.startswith("# twinbench --explain: "), done.stderr)
        self.assertIn("git apply -", " ".join(done.stdout.split()))
        self.write("piped", done.stdout)
        self.shell("git apply - <piped")

    def test_it_appends_to_a_file_and_can_be_piped_to_compare(self):
        self.save(result(case(side("cuda:0"))))
        self.write("log", "before\n")
        self.shell('"$0" merge 0.json --json=- >>log')
        before, saved = (self.folder / "log").read_text().split("\n", 1)
        self.assertEqual((before, len(json.loads(saved)["cases"])), ("before", 1))
        self.shell('"$0" merge 0.json --json - | "$0" compare 0.json /dev/stdin')
        self.assertIn("No space", self.shell('"$0" merge 0.json --json - >/dev/full', 2).stderr)

    def test_a_file_with_that_name_is_left_alone(self):
        [file] = self.save(result(case(side("cuda:0"))))
        earlier = self.write("-", (self.folder / file).read_text())
        self.result_of("merge", file)
        self.refused("merge", "--no-such-option", "--json", "-", saying="--no-such-option")
        self.assertEqual(earlier.read_text(), (self.folder / file).read_text())
        earlier.unlink()

    def test_output_gives_what_the_command_prints_without_it(self):
        [file] = self.save(result(case(side("cuda:0"))))
        for words in (
            ["report", file, "--format", "csv"],
            ["lesson", "units", "--recorded"],
            ["draft", EXAMPLES / "stencil.cl"],
        ):
            plain = self.twinbench(*words).stdout
            self.assertTrue(plain)
            self.assertEqual(self.twinbench(*words, "--output", "-").stdout, plain)

    def test_only_one_option_can_have_it(self):
        self.refused("lesson", "units", "--json", "-", "--output", "-", saying="cannot both")
        self.refused("run", "--explain", "--json", "-", "--patch", "-", saying="cannot both")

    def test_no_option_takes_it_for_a_folder(self):
        checked = 0
        for command in re.findall(r"(?m)^  ([a-z-]+)  ", self.twinbench("--help").stdout):
            usage = self.twinbench(command, "--help").stdout
            for option in re.findall(r"(?m)^  (--\S+) (?:DIR|FOLDER)\b", usage):
                self.refused(command, option, "-", saying=f"{option} names a folder")
                checked += 1
        self.assertGreater(checked, 5)
