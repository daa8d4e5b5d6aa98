"""What `twinbench record` keeps of OpenCL programs."""

import contextlib
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter

from harness import BUILD, PROGRAM
from recorded import (
    BLOCKING,
    MAPPED,
    PROGRAMS,
    STRIDED,
    RecordingTest,
    moves,
    of_kind,
    values,
)

SOLVER, CALLS = PROGRAMS / "solver_opencl", PROGRAMS / "calls_opencl"
ON_CPU = {"TWINBENCH_TEST_CPU": "1"}
ADD = "__kernel void add(__global int *a, int value) { a[get_global_id(0)] += value; }"
NONE = [None, 0]

CPP = f"""
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_CL_1_2_DEFAULT_BUILD
#include <CL/opencl.hpp>
int main() {{
    std::vector<int> host = {{1, 2, 3, 4}};
    cl::Buffer buffer(host.begin(), host.end(), false);
    cl::KernelFunctor<cl::Buffer, int> add(cl::Program("{ADD}", true), "add");
    add(cl::EnqueueArgs(cl::NDRange(4)), buffer, 10);
    return cl::copy(buffer, host.begin(), host.end()) != 0 || host[3] != 14;
}}
"""

PYTHON = f"""
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue, host = cl.CommandQueue(context), numpy.int32([1, 2, 3, 4])
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)
cl.Program(context, "{ADD}").build().add(queue, (4,), None, buffer, numpy.int32(10))
cl.enqueue_copy(queue, host, buffer)
assert host[3] == 14
"""


def with_data(listing):
    """The numbers of the launches that have all of their data."""
    launches = enumerate(of_kind(listing, "launch"), 1)
    return [
        n
        for n, one in launches
        if one["snapshots"] and all(each["before"] and each["after"] for each in one["snapshots"])
    ]


class Contents(RecordingTest):
    def test_every_launch_has_its_code_arguments_and_data(self):
        listing = self.on_cpu(SOLVER, "n=64", "steps=3")
        self.assert_solver(listing, 3)
        self.assertEqual(listing["stdout"], self.alone(SOLVER, "n=64", "steps=3", env=ON_CPU))
        self.assertRegex(
            listing["stderr"], r"^twinbench: Recorded 6 OpenCL launches on .* code and .* data\.\n$"
        )
        diffuse = listing["kernels"][1]
        self.assertEqual(
            (diffuse["name"], diffuse["launches"], diffuse["flags"]), ("diffuse", 3, "")
        )
        self.assertEqual(diffuse["parameters"][1:3], [["float*", "out"], ["int", "n"]])
        self.assertIn(b"__kernel void diffuse(", bytes.fromhex(diffuse["code"]))
        steps = [values(one["arguments"][3]["bytes"]) for one in of_kind(listing, "launch")[1:4]]
        self.assertEqual(steps, [[0], [1], [2]])

    def test_the_same_on_a_gpu(self):
        self.gpu_pair()
        self.assert_solver(self.record(SOLVER, "n=64", "steps=3"), 3)

    def test_a_sub_buffer_is_an_offset_into_its_parent(self):
        launch = of_kind(self.on_cpu(SOLVER, "n=64", "steps=1", "port"), "launch")[1]
        places = [
            (one["allocation"], one["offset"], one["size"]) for one in launch["arguments"][2:4]
        ]
        self.assertEqual(places, [(3, 0, 256), (3, 4096, 256)])
        self.assertEqual((launch["extent"], launch["group"]), ([192, 1, 1], [64, 1, 1]))

    def test_times_alone_take_no_data_and_keep_the_programs_habits(self):
        words = ("n=64", "steps=2", "wait", "rebuild", "pinned")
        listing = self.on_cpu(SOLVER, *words, options=("--data", "0"))
        waits = of_kind(listing, "wait")  # one is for a map
        self.assertEqual([wait["flags"] for wait in waits], [0] * 6)
        self.assertEqual((len(of_kind(listing, "build")), len(listing["kernels"])), (3, 4))
        self.assertEqual([one["pinned"] for one in of_kind(listing, "transfer")], [True] * 3)
        self.assertEqual((listing["data_bytes"], with_data(listing)), (0, []))

    def test_each_kind_of_transfer(self):
        listing = self.on_cpu(CALLS, "transfers")
        self.assertEqual(
            moves(listing)[2:-1],
            [
                ("upload", [0, 4], NONE, 16),
                ("fill", [0, 32], NONE, 8),
                ("copy", [1, 8], [0, 4], 12),
                ("download", NONE, [0, 0], 8),
                ("upload", [0, 0], NONE, 8),
                ("download", NONE, [0, 0], 12),
                ("download", NONE, [0, 20], 16),
            ],
        )
        last = of_kind(listing, "transfer")[5:-1]
        self.assertEqual(
            [one["flags"] for one in last], [BLOCKING | MAPPED, MAPPED, 0, BLOCKING | STRIDED]
        )
        self.assertEqual([values(one["content"]) for one in last[:3]], [[0, 1], [7, 1], [7, 1, 2]])
        hidden = of_kind(listing, "launch")[0]["snapshots"][0]
        self.assertEqual(values(hidden["after"])[:6], [10, 10, 11, 12, 13, 10])
        self.assertEqual(values(last[3]["content"]), [0, 0, 9, 0])
        self.assertEqual(values(of_kind(listing, "transfer")[3]["pattern"]), [9])
        self.assertEqual(of_kind(listing, "wait"), [])

    def test_each_kind_of_argument_and_no_refused_launch(self):
        listing = self.on_cpu(CALLS, "arguments")
        self.assertEqual(listing["stdout"], self.alone(CALLS, "arguments", env=ON_CPU))
        (launch,) = of_kind(listing, "launch")
        refused = listing["stdout"].split()[2].rstrip(",")
        self.assertIn(f"A launch failed with error {refused}.", listing["stderr"])
        timed = self.on_cpu(CALLS, "arguments", options=("--data", "0"))
        self.assertIn(f"A launch failed with error {refused}.", timed["stderr"])
        kinds = [(one["kind"], one["size"]) for one in launch["arguments"]]
        self.assertEqual(kinds, [("pointer", 64), ("null", 0), ("local", 256), ("value", 16)])
        self.assertEqual(values(launch["arguments"][3]["bytes"], "q"), [5, 6])
        geometry = [launch[key] for key in ("extent", "group", "offset")]
        self.assertEqual(geometry, [[4, 2, 1], [2, 1, 1], [0, 3, 0]])

    def test_included_files_are_kept(self):
        headers = {"lib/outer.h": '#include "inner.h"\n', "lib/inner.h": "#define VALUE BASE + 2\n"}
        for name, text in headers.items():
            self.write(f"include/{name}", text)
        listing = self.on_cpu(CALLS, "headers")
        (kernel,) = listing["kernels"]
        paths = {f"include/{name}": text for name, text in headers.items()}
        self.assertEqual((kernel["headers"], kernel["flags"]), (paths, "-I include -DBASE=40"))
        self.assertEqual(listing["stdout"], "42\n")

    def estimated_launches(self, slow=0):
        """Of 5000, with a wait after every 100, on a clock by which each takes 1 us."""
        # The recorder calls the next library that is preloaded, unless it is a layer too.
        script = 'unset OPENCL_LAYERS; LD_PRELOAD="$LD_PRELOAD $1" exec "$0" many 5000'
        command = ("sh", "-c", script, CALLS, PROGRAMS / "scripted_times.so")
        listing = self.on_cpu(*command, options=("--data", "0"), env={"SLOW_COMMAND": str(slow)})
        self.assertEqual(listing["stdout"].split()[-1], str(sum(range(5000))))
        folder = f"recording{self.recordings}"
        trace = json.loads(self.twinbench("report", folder, "--format", "perfetto").stdout)
        spans = [each["args"] for each in trace["traceEvents"] if each.get("cat") == "kernel"]
        self.assertEqual([each["launch"] for each in spans], list(range(1, 5001)))
        estimated = [each["launch"] for each in spans if each.get("device_time") == "estimated"]
        self.assertEqual(listing["remarks"], ["times-estimated"])
        said = " ".join(self.twinbench("diff", folder, folder, status=5).stdout.split())
        self.assertIn(f"of {len(estimated)} of its 5000 launches are estimated", said)
        return estimated

    def test_a_brief_kernel_is_sampled_and_each_estimate_is_labelled(self):
        estimated = self.estimated_launches()
        self.assertIn(min(estimated), range(1001, 1110))
        self.assertAlmostEqual(len(estimated) / 4000, 7 / 8, delta=0.02)

    def test_a_long_launch_starts_the_count_of_brief_ones_again(self):
        self.assertIn(min(self.estimated_launches(slow=901)), range(1902, 2010))

    def test_a_rectangle_is_kept_as_its_rows_end_to_end(self):
        download = of_kind(self.on_cpu(CALLS, "rectangle"), "transfer")[-2]
        self.assertEqual((download["flags"], download["from"]), (STRIDED, [0, 4]))
        self.assertEqual(values(download["content"]), [12, 13, 16, 17])

    def test_a_map_for_writing_is_a_download_once_a_kernel_has_written(self):
        transfers = of_kind(self.on_cpu(CALLS, "map-for-writing"), "transfer")[:-1]
        downloads = [one["content"] for one in transfers if one["direction"] == "download"]
        self.assertEqual([values(content) for content in downloads], [[5] * 16])

    def test_every_download_has_at_least_a_hash(self):
        listing = self.on_cpu(SOLVER, "n=64", options=("--launches", "2"))
        self.assertEqual(of_kind(listing, "transfer")[-1]["content"], "")

    def test_the_header_that_the_compiler_used_is_kept(self):
        for folder, digit in (("", 1), ("include/", 2)):
            self.write(f"{folder}quoted.h", f"#define QUOTED {digit}\n")
            self.write(f"{folder}angled.h", f"#define ANGLED {digit}\n")
            self.write(f"{folder}neighbour.h", f"#define NEIGHBOUR {digit}\n")
        self.write("include/outer.h", '#include "../include/./neighbour.h"\n#include "same.h"\n')
        self.write("include/same.h", '#pragma once\n#include "../include/same.h"\n')
        self.cpu()
        self.use_gpu()
        for env in ({}, ON_CPU):
            listing = self.record(CALLS, "rival-headers", env=env)
            texts = "".join(listing["kernels"][0]["headers"].values())
            kept = dict(re.findall(r"#define (\w+) (\d)", texts))
            self.assertEqual(texts.count("#define"), 3)
            self.assertEqual(texts.count("#pragma once"), 1)
            used = kept["QUOTED"] + kept["ANGLED"] + kept["NEIGHBOUR"]
            self.assertEqual(listing["stdout"], f"{used}\n")

    def test_only_its_user_can_read_a_recording(self):
        (self.folder / "recording2").mkdir()
        (self.folder / "recording2").chmod(0o777)
        for folder in (self.folder / "recording1", self.folder / "recording2"):
            self.on_cpu(CALLS, "gate")
            self.assertEqual(
                [path.stat().st_mode & 0o77 for path in (folder, *folder.iterdir())], [0] * 4
            )

    def test_a_header_that_a_macro_names_is_never_taken_from_elsewhere(self):
        header = self.write("value.h", "#define VALUE 7\n")
        source = (
            f'#define NAME "{header}"\n#if ACTIVE\n#include NAME\n#else\n#define VALUE 7\n#endif\n'
        )
        source += "__kernel void add(__global int *a, int value) { a[0] = VALUE; }"
        for active in (0, 1):
            listing = self.on_cpu(CALLS, "source", source, f"-DACTIVE={active}")
            self.assertEqual((listing["stdout"], listing["kernels"][0]["headers"]), ("7\n", {}))
        header.write_text("#define VALUE 8\n")
        self.twinbench("replay", "recording1", "--on", self.cpu(), "--samples", "2")
        self.assertEqual(listing["warnings"], ["not-replayed"])
        done = self.twinbench("replay", "recording2", "--on", self.cpu(), status=3)
        self.assertIn("NAME", done.stdout + done.stderr)


class Omissions(RecordingTest):
    def test_a_warning_for_each_way_to_hide_a_result_and_for_no_other(self):
        for word, warnings in {
            "transfers": [],
            "queries": [],
            "gate": [],
            "arguments": [],
            "forked-call": ["process-left-out"],
        }.items():
            with self.subTest(word):
                self.assertEqual(self.on_cpu(CALLS, word)["warnings"], warnings)

    def test_a_launched_kernel_that_can_print_is_never_equal(self):
        say = 'printf("%d\\n", value);'
        for before, body, flags, status in [
            ("", say, "", 5),
            (f"void say(int value) {{ {say} }}", "say(value);", "", 5),
            ("", 'SAY("%d\\n", value);', "-DSAY=printf", 5),
            (f"__kernel void unused(int value) {{ {say} }}", f"/* {say} */", "", 0),
            ("", f"\n#ifdef DEBUG\n{say}\n#endif\n", "", 0),
        ]:
            with self.subTest(body):
                source = (
                    f"{before} __kernel void add(__global int *a, int value) {{ {body} a[0] = 1; }}"
                )
                self.on_cpu(CALLS, "source", source, flags)
                folder = f"recording{self.recordings}"
                words = ("diff", folder, folder, "--replays", "0", "--json", "diff.json")
                self.twinbench(*words, status=status)
                self.assertEqual(
                    "output-printed" in (self.folder / "diff.json").read_text(), status == 5
                )

    def test_a_binary_is_warned_of_only_if_it_names_printf(self):
        for body, warnings in (("", []), ('printf("%d", value);', ["output-printed"])):
            source = f"__kernel void add(__global int *a, int value) {{ {body} a[0] = 1; }}"
            self.assertEqual(self.on_cpu(CALLS, "binary", source)["warnings"], warnings)

    def test_an_extension_that_can_run_work_is_named(self):
        listing = self.on_cpu(CALLS, "extension", "clSetContentSizeBufferPoCL")
        if listing["stdout"].startswith("0"):
            self.skipTest("no PoCL")
        self.assertIn("call-not-followed", listing["warnings"])
        self.assertIn("clSetContentSizeBufferPoCL", listing["stderr"])


class Programs(RecordingTest):
    def assert_added_ten(self, listing):
        (launch,) = of_kind(listing, "launch")
        self.assertEqual(values(launch["snapshots"][0]["after"]), [11, 12, 13, 14])
        self.assertIn(ADD.encode(), bytes.fromhex(listing["kernels"][0]["code"]))

    def test_either_way_in_is_enough(self):
        """NVIDIA's loader has no layers, and one that is opened by hand skips a preload."""
        for missing in ("OPENCL_LAYERS", "LD_PRELOAD"):
            with self.subTest(missing):
                loader = self.alone("ldd", SOLVER).split("libOpenCL.so.1 => ")[1].split()[0]
                with open(loader, "rb") as file:
                    if missing == "LD_PRELOAD" and b"OPENCL_LAYERS" not in file.read():
                        self.skipTest("no loader with layers")
                self.assert_solver(self.on_cpu("env", "-u", missing, SOLVER, "n=64", "steps=1"), 1)

    def test_cpp(self):
        self.cpu()
        self.need(shutil.which("g++"), "tools", "g++")
        self.compile("g++", self.write("add.cpp", CPP), "-o", "add", "-lOpenCL")
        self.use_gpu()
        self.assert_added_ten(self.record("./add"))

    def test_pyopencl(self):
        self.cpu()
        self.need(importlib.util.find_spec("pyopencl"), "tools", "PyOpenCL")
        self.use_gpu()
        for start in ((), ("env", "-u", "OPENCL_LAYERS")):
            env = {"PYOPENCL_NO_CACHE": "1"}
            self.assert_added_ten(self.record(*start, sys.executable, "-c", PYTHON, env=env))

    def test_pyopencls_cache_still_hits(self):
        self.need(importlib.util.find_spec("pyopencl"), "tools", "PyOpenCL")
        self.cpu()
        self.use_gpu()
        env = {"XDG_CACHE_HOME": str(self.folder / "cache")}
        self.alone(sys.executable, "-c", PYTHON, env=env)
        if not list(self.folder.glob("cache/pyopencl/**/binary")):
            self.skipTest("PyOpenCL leaves caching to this runtime")
        listing = self.record(sys.executable, "-c", PYTHON, env=env)
        self.assertEqual([code["kind"] for code in listing["codes"]], ["binary"])
        self.assertEqual((listing["warnings"], with_data(listing)), ([], [1]))

    def test_from_a_prefix_with_a_space(self):
        self.cpu()
        prefix = self.folder / "my tools"
        shutil.copytree(BUILD / "lib/twinbench/capture", prefix / "lib/twinbench/capture")
        (prefix / "bin").mkdir()
        program = shutil.copy(PROGRAM, prefix / "bin")
        done = self.twinbench(
            "record", "--output", "out", CALLS, "forks", program=program, env=ON_CPU
        )
        self.assertTrue(
            done.stderr.startswith("twinbench: Recorded 2 OpenCL launches"), done.stderr
        )

    def test_threads_and_queues(self):
        launches = of_kind(self.on_cpu(CALLS, "threads", "50"), "launch")
        self.assertEqual(
            list(Counter((one["thread"], one["queue"]) for one in launches).values()), [50] * 4
        )
        for thread in {one["thread"] for one in launches}:
            own = [one["snapshots"][0]["after"] for one in launches if one["thread"] == thread]
            self.assertEqual([values(after)[0] for after in own], list(range(1, 51)))

    def test_work_behind_a_user_event_is_not_waited_for(self):
        listing = self.on_cpu(CALLS, "gate")
        self.assertEqual((listing["stdout"], with_data(listing)), ("3\n", [1, 2]))
        kinds = [event["kind"] for event in listing["events"]]
        gate = kinds.index("gate")
        self.assertEqual(of_kind(listing, "launch")[0]["waits"], [gate])
        self.assertEqual(of_kind(listing, "open")[0]["waits"], [gate])
        self.assertTrue(all(one["content"] for one in of_kind(listing, "transfer")))

    def test_work_behind_a_user_event_is_not_waited_for_on_a_gpu(self):
        self.gpu_pair()
        listing = self.record(CALLS, "gate")
        self.assertEqual((listing["stdout"], with_data(listing)), ("3\n", [1, 2]))

    def test_of_two_programs_the_busier_is_shown(self):
        listing = self.on_cpu("sh", "-c", '"$0" many 2; "$0" many 5', CALLS)
        self.assertEqual(len(of_kind(listing, "launch")), 5)
        self.assertEqual(listing["warnings"], ["process-left-out"])
        self.assertIn("leaves out 2 launches", listing["stderr"])

    def test_a_limit_on_files_stops_the_recording_and_not_the_program(self):
        script = 'ulimit -f 4096; exec "$0" many 30000'  # 2 MiB, in blocks
        listing = self.on_cpu("sh", "-c", script, CALLS, options=("--data", "0"))
        self.assertEqual(listing["stdout"].split()[-1], str(sum(range(30000))))
        self.assertEqual(listing["warnings"], ["recorder-problem"])
        self.assertIn(
            "stops early, since it could not be written: File too large", listing["stderr"]
        )
        self.assertIn(f"Recorded {len(of_kind(listing, 'launch'))} OpenCL", listing["stderr"])


class Endings(RecordingTest):
    def test_what_came_before_a_crash_opens(self):
        listing = self.on_cpu(CALLS, "crash", status=128 + signal.SIGKILL)
        self.assertEqual(len(of_kind(listing, "launch")), 3)
        self.assertEqual(values(of_kind(listing, "transfer")[0]["content"]), [0] * 16)
        self.assertIn("ended by signal 9", listing["stderr"])

    @contextlib.contextmanager
    def hanging(self):
        self.cpu()
        with subprocess.Popen(
            [PROGRAM, "record", "--output", "out", CALLS, "hang"],
            cwd=self.folder,
            env={**os.environ, **ON_CPU},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as child:
            self.assertEqual(child.stdout.readline(), b"ready\n")
            yield child

    def assert_ended(self, saying):
        listing = self.listing("out")
        self.assertEqual([one["device"][0] > 0 for one in of_kind(listing, "launch")], [True] * 3)
        self.assertIn(saying, listing["caveats"])

    def test_ctrl_c(self):
        with self.hanging() as child:
            os.killpg(child.pid, signal.SIGINT)
            self.assertEqual(child.wait(60), 130)
        self.assert_ended("ended by signal 2")

    def test_a_signal_to_record_reaches_the_program(self):
        with self.hanging() as child:
            child.terminate()
            self.assertEqual(child.wait(60), 143)
        self.assert_ended("ended by signal 15")

    def test_record_itself_may_be_killed(self):
        with self.hanging() as child:
            os.killpg(child.pid, signal.SIGKILL)
        self.assert_ended("never finished")
