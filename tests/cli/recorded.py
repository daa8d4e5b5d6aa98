"""What the tests of `record` share: recording a program, and listing what the reader finds."""

import json
import struct
import subprocess

from harness import BUILD, CommandTest

PROGRAMS = BUILD / "tests/programs"
LIST = PROGRAMS / "list_recording"
BLOCKING, FORCED, MAPPED, STRIDED, SHARED, IN_GRAPH = 1, 2, 4, 8, 16, 32


def values(text, code="i"):
    """The numbers in a listing's hexadecimal."""
    return [value for (value,) in struct.iter_unpack(code, bytes.fromhex(text))]


def of_kind(listing, kind):
    return [event for event in listing["events"] if event["kind"] == kind]


def moves(listing):
    """Each transfer's direction, ends and size."""
    keys = ("direction", "to", "from", "size")
    return [tuple(event[key] for key in keys) for event in of_kind(listing, "transfer")]


class RecordingTest(CommandTest):
    recordings = 0

    def listing(self, folder, *part):
        return json.loads(self.twinbench(folder, *part, program=LIST).stdout)

    def record(self, *command, options=(), status=0, env=None):
        """Gives the listing, with the program's `stdout` and the command's `stderr` added."""
        self.recordings += 1
        folder = f"recording{self.recordings}"
        words = ("record", "--output", folder, *options, "--", *command)
        done = self.twinbench(*words, status=status, env=env)
        return {**self.listing(folder), "stdout": done.stdout, "stderr": done.stderr}

    def alone(self, *command, env=None):
        return self.twinbench(*command[1:], program=command[0], env=env).stdout

    def on_cpu(self, *command, env=None, **others):
        self.cpu()
        return self.record(*command, env={"TWINBENCH_TEST_CPU": "1", **(env or {})}, **others)

    def compile(self, *command):
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)

    def assert_solver(self, listing, steps):
        """The launches of solver.h with n=64, and their data, against the same sums in Python."""
        launches = of_kind(listing, "launch")
        names = ["scale", *["diffuse"] * steps, "square", "total"]
        self.assertEqual(len(launches), len(names))
        field = [(i * 37 % 101 + 1) / 101 * (1 + i % 7 / 8) for i in range(64)]
        for name, launch in zip(names, launches, strict=True):
            self.assertIn(name, launch["kernel"])
            if name == "diffuse":
                padded = [field[0], *field, field[-1]]
                field = [0.3 * padded[i] + 0.4 * field[i] + 0.3 * padded[i + 2] for i in range(64)]
            elif name != "scale":
                field = [value * value for value in field] if name == "square" else [sum(field)]
            output = launch["arguments"][0 if name == "scale" else 1]["allocation"]
            (after,) = (one["after"] for one in launch["snapshots"] if one["allocation"] == output)
            for got, expected in zip(values(after, "f"), field, strict=True):
                self.assertAlmostEqual(got / expected, 1, places=5)
            self.assertGreater(launch["device"][0], 0)
        self.assertAlmostEqual(float(listing["stdout"]) / field[0], 1, places=5)
