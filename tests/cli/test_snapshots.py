"""What `twinbench record` adds to a recording by replaying it."""

import os
import resource
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from harness import PROGRAM, workers_of
from recorded import PROGRAMS, RecordingTest, of_kind, values

POISON = 0x4640E6B7
SOURCE = """
kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }
kernel void set(global int *x, int value) { x[get_global_id(0)] = value; }
kernel void cast(global const int *x) { ((global int *)x)[get_global_id(0)] += 100; }
kernel void spin(volatile global int *x) { while (x[0] != 0) {} }
kernel void far(global int *x) { x[(long)x[0] << 28] = 1; }
"""
COUNTING = """
x = Buffer("i", [0] * {count})
for turn in range({launches}):
    program.launch("add", {count}, x, 1)
x.read()
"""


def snapshots(listing):
    """The values before and after, for each launch that has all of its first buffer's."""
    return {
        number: (values(first["before"]), values(first["after"]))
        for number, launch in enumerate(of_kind(listing, "launch"), 1)
        for first in launch["snapshots"][:1]
        if first["before"] and first["after"]
    }


def downloads(listing):
    transfers = of_kind(listing, "transfer")
    return [one["content"] for one in transfers if one["direction"] == "download"]


class SnapshotTest(RecordingTest):
    def command(self, script, new_memory=None):
        """`new_memory` is the byte that the program, and not its replay, finds in a new buffer."""
        self.cpu()
        start = f"from opencl_script import *\nprogram = Program({SOURCE!r})\n"
        settings = [f"PYTHONPATH={Path(__file__).parent}"]
        if new_memory is not None:
            settings.append(f"MALLOC_PERTURB_={new_memory ^ 255}")
        return ("env", *settings, sys.executable, "-c", start + textwrap.dedent(script))

    def script(self, script, new_memory=None, **others):
        return self.record(*self.command(script, new_memory), **others)

    def diff_with_itself(self, status):
        folder = f"recording{self.recordings}"
        return self.measure("diff", folder, folder, "--replays", "0", status=status)[0]["program"]


class Values(SnapshotTest):
    def test_each_launch_has_its_memory_before_and_after(self):
        listing = self.script("""
            x = Buffer("i", [1, 2])
            program.launch("add", 2, x, 10)
            x.write([5])
            program.launch("add", 2, x, 20)
            program.launch("cast", 2, x)
            program.launch("add", 1, x, 1)
            x.read()
            """)
        expected = {1: ([1, 2], [11, 12]), 2: ([5, 12], [25, 32]), 3: ([25, 32], [125, 132])}
        self.assertEqual(snapshots(listing), {**expected, 4: ([125, 132], [126, 132])})
        self.assertEqual((listing["warnings"], listing["remarks"]), ([], []))
        self.diff_with_itself(status=0)

    def test_memory_that_a_buffer_points_to_is_taken_too(self):
        listing = self.on_cpu(PROGRAMS / "kinds_opencl", "pointers")
        self.assertEqual(listing["warnings"], [])
        hidden = [
            one
            for launch in of_kind(listing, "launch")
            for one in launch["snapshots"]
            if one["allocation"] not in [argument["allocation"] for argument in launch["arguments"]]
        ]
        self.assertTrue(any(one["before"] != one["after"] for one in hidden))

    def test_what_a_kernel_prints_appears_once_and_the_exit_code_stays(self):
        script = r"""
            saying = Program('kernel void say(global int *x) { printf("said %d\\n", x[0]); }')
            x = Buffer("i", [4])
            saying.launch("say", 1, x)
            x.read()
            raise SystemExit(9)
            """
        listing = self.script(script, status=9)
        self.assertEqual((listing["stdout"], snapshots(listing)), ("said 4\n", {1: ([4], [4])}))
        self.assertNotIn("said", listing["stderr"])

    def test_every_process_gets_snapshots(self):
        twice = ("sh", "-c", '"$@"; "$@"', "sh")
        self.record(*twice, *self.command(COUNTING.format(count=1, launches=2)))
        for part in (0, 1):
            listing = self.listing("recording1", part)
            self.assertEqual(snapshots(listing), {1: ([0], [1]), 2: ([1], [2])})


class Choice(SnapshotTest):
    def test_two_programs_keep_matching_launches_to_the_end_within_the_cap(self):
        late = []
        for count in (64, 128):
            script = COUNTING.format(count=count, launches=400)
            listing = self.script(script, options=("--data", "32KiB"))
            self.assertIn(listing["data_bytes"], range(24 << 10, (32 << 10) + 1))
            self.assertIn("data-cap-reached", listing["remarks"])
            self.assertTrue(all(launch["snapshots"] for launch in of_kind(listing, "launch")))
            for number, taken in snapshots(listing).items():
                self.assertEqual(taken, ([number - 1] * count, [number] * count))
            self.assertLessEqual(set(range(1, 21)), set(snapshots(listing)))
            late.append({number for number in snapshots(listing) if number > 200})
        self.assertGreater(len(late[0] & late[1]), 3, late)

    def test_chosen_launches_alone_have_data_and_it_is_not_stale(self):
        script = COUNTING.format(count=1, launches=9)
        listing = self.script(script, options=("--launches", "2,6-7"))
        self.assertEqual(snapshots(listing), {2: ([1], [2]), 6: ([5], [6]), 7: ([6], [7])})
        self.assertEqual(listing["remarks"], [])

    def test_a_download_that_had_only_a_hash_is_stored_where_there_is_room(self):
        script = """
            x = Buffer("i", [0] * 1024, filled=False)
            program.launch("set", 1024, x, 3)
            x.read()
            """
        listing = self.script(script, options=("--data", "6KiB"))
        self.assertEqual([values(content) for content in downloads(listing)], [[3] * 1024])
        self.assertLessEqual(listing["data_bytes"], 6 << 10)


class Unwritten(SnapshotTest):
    HALF = """
        x = Buffer("i", [0] * 512, filled=False)
        program.launch("set", 256, x, 3)
        print(x.read()[-1])
        """
    SUM = """
        x = Buffer("i", [0] * 512, filled=False)
        program.launch("add", 512, x, 3)
        print(x.read()[-1])
        """

    def with_new_memory(self, script, byte, printed):
        listing = self.script(script, byte)
        if listing["stdout"] != f"{printed}\n":
            self.skipTest("this runtime's buffers do not come from malloc")
        return listing

    def test_what_the_process_had_freed_is_removed_from_a_download(self):
        listing = self.with_new_memory(self.HALF, ord("Z"), 0x5A5A5A5A)
        self.assertEqual(values(downloads(listing)[0]), [3] * 256 + [POISON] * 256)
        self.assertEqual((listing["warnings"], listing["remarks"]), ([], []))
        for path in (self.folder / "recording1").iterdir():
            self.assertNotIn(b"ZZZZZZZZ", path.read_bytes())
        self.twinbench("replay", "recording1", "--samples", "2")

    def test_zeros_that_nothing_wrote_stay(self):
        listing = self.with_new_memory(self.HALF, 0, 0)
        self.assertEqual(values(downloads(listing)[0]), [3] * 256 + [0] * 256)

    def test_bytes_that_are_uploaded_again_stay_for_the_replay(self):
        script = self.HALF + "x.write(x.values)\n        program.launch('add', 512, x, 1); x.read()"
        listing = self.with_new_memory(script, ord("Z"), 0x5A5A5A5A)
        self.assertEqual(snapshots(listing)[2][1], [4] * 256 + [0x5A5A5A5B] * 256)
        self.twinbench("replay", "recording1", "--samples", "2")

    def test_a_program_that_relies_on_zeros_gets_its_own_values_and_a_remark(self):
        listing = self.with_new_memory(self.SUM, 0, 3)
        self.assertEqual(snapshots(listing), {1: ([0] * 512, [3] * 512)})
        self.assertEqual((listing["warnings"], listing["remarks"]), ([], ["reads-unwritten"]))
        self.assertIn("only with zeros", listing["stderr"])

    def test_snapshots_that_do_not_reproduce_the_downloads_prove_nothing(self):
        listing = self.with_new_memory(self.SUM, 1, 0x01010104)
        self.assertEqual(listing["warnings"], ["not-reproduced"])
        self.assertIn("after launch 1 (add)", listing["stderr"])
        reasons = self.diff_with_itself(status=5)["reasons"]
        self.assertIn("not-reproduced", [reason["code"] for reason in reasons])


class Failures(SnapshotTest):
    """The program finds a zero where its replay finds poison."""

    SECOND = """
        x, y = Buffer("i", [1]), Buffer("i", [0] * 512, filled=False)
        program.launch("add", 1, x, 1)
        if y.read()[0] == 0:
            program.launch("{kernel}", 1, y)
            print("launched")
        x.read()
        raise SystemExit(7)
        """

    def assert_not_replayed(self, listing, saying):
        self.assertIn("not-replayed", listing["warnings"])
        self.assertIn(saying, listing["caveats"])

    def fails_at_second_launch(self, kernel, saying):
        listing = self.script(self.SECOND.format(kernel=kernel), 0, status=7)
        if not listing["stdout"]:
            self.skipTest("this runtime's buffers do not come from malloc")
        self.assert_not_replayed(listing, f"launch 2 ({kernel}) {saying}")
        self.assertEqual(snapshots(listing), {1: ([1], [2])})

    def test_a_crash_costs_only_the_later_snapshots(self):
        self.fails_at_second_launch("far", "crashed")

    def test_a_hang_is_ended(self):
        self.fails_at_second_launch("spin", "did not end")

    def test_another_devices_values_are_not_taken_for_the_programs(self):
        command = self.command(COUNTING.format(count=1, launches=1))
        listing = self.record(
            "env", "POCL_DEVICES=basic", *command, env={"POCL_DEVICES": "pthread"}
        )
        if " on basic" not in listing["stderr"] and " on cpu-minimal" not in listing["stderr"]:
            self.skipTest("no second device of PoCL's")
        self.assert_not_replayed(listing, "no device here is named")
        self.assertEqual(snapshots(listing), {})

    def test_code_that_does_not_compile_again_is_named_with_its_error(self):
        self.write("value.h", "#define VALUE 7\n")
        source = (
            '#define NAME "value.h"\n#include NAME\nkernel void f(global int *x) { *x = VALUE; }'
        )
        launch = f"Program({source!r}, '-I.').launch('f', 1, Buffer('i', [0]))"
        listing = self.script(f"{launch}; finish()")  # PoCL may crash if it compiles during exit
        self.assert_not_replayed(listing, "launch 1 (f): ")
        self.assertRegex(listing["caveats"], "does not compile.*error")

    def test_a_signal_during_the_replay_leaves_a_recording_that_opens(self):
        command = self.command(self.SECOND.format(kernel="spin"), 0)
        for number, status in ((signal.SIGINT, 7), (signal.SIGKILL, -signal.SIGKILL)):
            with subprocess.Popen(
                [PROGRAM, "record", "--output", number.name, "--", *command],
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as child:
                if not child.stdout.readline():
                    self.skipTest("this runtime's buffers do not come from malloc")
                while child.poll() is None and not self.is_replaying(child.pid):
                    time.sleep(0.01)
                child.send_signal(number)
            self.assertEqual(child.returncode, status)
            self.assertEqual(len(of_kind(self.listing(number.name), "launch")), 2)
        self.assert_not_replayed(self.listing("SIGINT"), "interrupted")
        self.assertEqual(snapshots(self.listing("SIGKILL")), {})

    @staticmethod
    def is_replaying(pid):
        try:
            return any(os.path.samefile(f"/proc/{one}/exe", PROGRAM) for one in workers_of(pid))
        except OSError:
            return False

    def test_a_full_disk_leaves_the_calls_and_a_warning(self):
        command = self.command(COUNTING.format(count=1 << 18, launches=16))
        self.alone(*command)  # the runtime's cache is then warm, and it writes no large file
        done = subprocess.run(
            [PROGRAM, "record", "--output", "out", "--", *command],
            cwd=self.folder,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20)),
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        listing = self.listing("out")
        self.assert_not_replayed(listing, "File too large")
        self.assertEqual((len(of_kind(listing, "launch")), snapshots(listing)), (16, {}))
        self.assertLess((self.folder / "out/data.1").stat().st_size, 3 << 20)
