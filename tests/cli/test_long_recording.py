"""A recording with so many different launches that it is opened into a file on the disk."""

import json
import os
import subprocess

from harness import PROGRAM
from recorded import PROGRAMS, RecordingTest

LAUNCHES = 200_000  # which would take 90 MB in memory
MOST_ADDED_MB = 50


class LongRecordingTest(RecordingTest):
    def peak_mb(self, *words):
        """Of the command's largest process."""
        command = [PROGRAM, *map(str, words)]
        settings = {**os.environ, "TWINBENCH_TEST_CPU": "1"}
        child = subprocess.Popen(command, cwd=self.folder, env=settings, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(child.returncode, 0, words)
        return usage.ru_maxrss / 1000

    def peaks(self, folder, launches):
        program = (PROGRAMS / "calls_opencl", "many", launches)
        chosen = ("--launches", f"1,{launches}")
        return (
            self.peak_mb("record", "--output", folder, *chosen, "--", *program),
            self.peak_mb("replay", folder, "--max-time", "1ms", "--json", f"{folder}.json"),
        )

    def test_it_replays_in_little_memory_and_leaves_no_file(self):
        self.cpu()
        self.peaks("cold", 1000)  # the compiler's memory would count
        short, long = self.peaks("short", 1000), self.peaks("long", LAUNCHES)
        result = json.loads((self.folder / "long.json").read_text())
        self.assertEqual(result["program"]["launches"][0], LAUNCHES)
        self.assertEqual(result["program"]["replay"]["downloads"], 1)
        self.assertIn("few-replays", result["cases"][0]["note_codes"])
        self.assertEqual(*(sorted(os.listdir(self.folder / name)) for name in ("short", "long")))
        self.twinbench("diff", "long", "long", "--replays", 0, status=5)  # few were kept
        if b"__asan_init" not in PROGRAM.read_bytes():  # which keeps freed memory
            for before, after in zip(short, long, strict=True):
                self.assertLess(after - before, MOST_ADDED_MB)
