"""`twinbench record`: the command itself, and its folder. They need no device."""

import os
import random
import shutil
import subprocess

from harness import BUILD, PROGRAM, ROOT
from recorded import LIST, RecordingTest, of_kind, values

FIXTURE = ROOT / "tests/fixtures/recording-1"  # of `calls_opencl transfers`, on PoCL


class Command(RecordingTest):
    def test_the_program_keeps_its_input_output_and_exit_code(self):
        script = 'cat; echo "$1" >&2; exit 7'
        done = subprocess.run(
            [
                PROGRAM,
                "record",
                "--output",
                self.folder / "a/b",
                "--",
                "sh",
                "-c",
                script,
                "sh",
                "--help",
            ],
            input="typed\n",
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual((done.returncode, done.stdout), (7, "typed\n"))
        self.assertTrue(
            done.stderr.startswith("--help\ntwinbench: No CUDA or OpenCL call was seen.")
        )
        self.assertIn("exited with code 7", self.listing("a/b")["caveats"])

    def test_the_users_own_preloads_stay(self):
        env = {"OPENCL_LAYERS": "theirs.so"}
        listing = self.record("printenv", "OPENCL_LAYERS", env=env)
        self.assertRegex(listing["stdout"], r"^theirs\.so(:.*/opencl\.so)?$")

    def test_it_writes_over_nothing(self):
        kept = self.write("full/.notes", "mine")
        self.record("true")
        run = ("--", "touch", "ran")
        self.refused("record", "--output", "full", *run, saying="full is not empty")
        self.refused("record", "--output", "recording1", *run, saying="already holds a recording")
        self.refused("record", "--output", "full/.notes", *run, saying="full/.notes")
        self.assertEqual((kept.read_text(), os.listdir(kept.parent)), ("mine", [".notes"]))
        self.assertFalse((self.folder / "ran").exists())

    def test_bad_words_are_refused_and_leave_nothing(self):
        for words, saying in [
            (["--", "./missing"], "cannot run ./missing: No such file"),
            ([], "name a folder and a program"),
            (["--data", "lots", "true"], "--data"),
            (["--launches", "9-3", "true"], "--launches"),
            (["--launches", "0", "true"], "--launches"),
            (["--launches", "3", "--data", "0", "true"], "no launch's data"),
        ]:
            self.refused("record", "--output", "out", *words, saying=saying)
            self.assertEqual(os.listdir(self.folder), [])

    def test_a_failed_start_leaves_the_users_empty_folder(self):
        (self.folder / "out").mkdir()
        self.refused("record", "--output", "out", "./missing", saying="cannot run")
        self.assertEqual(os.listdir(self.folder / "out"), [])

    def test_the_libraries_bring_none_of_our_dependencies(self):
        libraries = list(BUILD.glob("lib/twinbench/capture/*.so"))
        self.need(libraries, "opencl", "capture library")
        for library in libraries:
            dynamic = self.alone("readelf", "--dynamic", library)
            needed = {
                line.split("[")[1].split(".")[0]
                for line in dynamic.splitlines()
                if "NEEDED" in line
            }
            self.assertIn("libc", needed)
            self.assertLessEqual(
                {name for name in needed if not name.startswith("ld-")},
                {"libc", "libm", "libdl", "libpthread", "libcupti"},
            )
            for line in self.alone("nm", "--dynamic", "--defined-only", library).splitlines():
                self.assertRegex(line, r" (cl[A-Z]\w+|InitializeInjection|_\w+)$")


class Folder(RecordingTest):
    def copy(self):
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        return shutil.copytree(FIXTURE, self.folder / "copy")

    def assert_refused(self, saying):
        self.assertIn(saying, self.twinbench("copy", program=LIST, status=2).stderr)

    def test_version_1_keeps_opening(self):
        listing = self.listing(FIXTURE)
        self.assertEqual((listing["api"], listing["command"]), ("opencl", "calls_opencl transfers"))
        (launch,) = of_kind(listing, "launch")
        self.assertEqual(values(launch["snapshots"][0]["after"])[:6], [10, 10, 11, 12, 13, 10])

    def test_what_is_no_recording_is_refused(self):
        self.assert_refused("cannot read copy")
        self.write("copy/notes", "")
        self.assert_refused("copy is not a recording")
        self.write("copy/twinbench-recording", "some other program's file " * 9)
        self.assert_refused("is not twinbench's")
        run = (FIXTURE / "twinbench-recording").read_bytes()
        self.write("copy/twinbench-recording", run[:16] + b"\2" + run[17:])
        self.assert_refused("has format version 2, and this twinbench reads version 1")

    def test_a_file_that_is_cut_short_or_missing_is_refused(self):
        for name in ("twinbench-recording", "events.1", "data.1"):
            for size in (0, 40, (FIXTURE / name).stat().st_size - 1):
                with self.subTest(name=name, size=size):
                    os.truncate(self.copy() / name, size)
                    self.assert_refused("the recording copy is ")
        (self.copy() / "data.1").unlink()
        self.assert_refused("is cut short")
        (self.copy() / "events.1").unlink()
        self.assert_refused("events.1: No such file")
        os.mkfifo(self.folder / "copy/events.1")
        self.assert_refused("events.1 is not a plain file")

    def test_a_flipped_bit_is_refused_or_changes_nothing(self):
        whole, chance, refusals = self.twinbench(FIXTURE, program=LIST).stdout, random.Random(1), 0
        for path in [path for path in sorted(self.copy().iterdir()) for _ in range(25)]:
            original = path.read_bytes()
            changed = bytearray(original)
            changed[chance.randrange(len(changed))] ^= 1 << chance.randrange(8)
            path.write_bytes(changed)
            done = subprocess.run([LIST, path.parent], capture_output=True, text=True, check=False)
            path.write_bytes(original)
            refusals += done.returncode == 2
            self.assertEqual((done.returncode, done.stdout), (2, "") if done.stderr else (0, whole))
        self.assertGreater(refusals, 50)
