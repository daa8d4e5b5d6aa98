"""The checks hold, with the same diagnosis, when the device's own kernels make them."""

import os
from unittest import mock

import numpy
import test_case_data
import test_verification
from harness import CommandTest
from ports import as_cuda


class OnDevice:
    def setUp(self):
        self.enterContext(mock.patch.dict(os.environ, TWINBENCH_DATA="device"))
        super().setUp()


class WhatIsTimed(OnDevice, test_verification.WhatIsTimed):
    pass


class EmptyChecks(OnDevice, test_verification.EmptyChecks):
    pass


class Causes(OnDevice, test_verification.Causes):
    pass


class Structs(OnDevice, test_case_data.Structs):
    pass


COUNT = 5 << 20  # 20 MiB of floats, which go up through pinned blocks
KERNEL = """
kernel void k(global float *x, global float *y, global int *t)
{{
    int i = get_global_id(0);
    {}
}}
"""
CASE = f"""
[buffers]
x = in float[{COUNT}] {{fill}}
y = out float[{COUNT}]
t = scratch int[1]
[cuda]
file = k.cu
call = k(x, y, t)
launch = <<<{COUNT // 256}, 256>>>
[opencl]
file = k.cl
call = k(x, y, t)
[verify]
{{verify}}
"""
RIGHT = "y[i] = 2 * x[i];"


class Large(CommandTest):
    def run_case(self, on, opencl=RIGHT, fill="random(1, 2)", verify="", status=0, place=""):
        self.write("k.cu", as_cuda(KERNEL.format(RIGHT)))
        self.write("k.cl", KERNEL.format(opencl))
        self.write("k.ini", CASE.format(fill=fill, verify=verify))
        words = ["run", "k.ini", "--on", on, "--samples", "4"]
        result, _ = self.measure(*words, status=status, env={"TWINBENCH_DATA": place})
        sides = result["cases"][0]["sides"]
        for side in sides:
            self.assertNotIn("checked-on-host", side.get("note_codes", []))
        return sides

    def test_the_host_and_the_device_describe_a_mismatch_alike(self):
        self.use_gpu()
        values = numpy.random.default_rng(1).random(COUNT, numpy.float32) + 1
        numpy.save(self.folder / "x.npy", values)
        numpy.save(self.folder / "y.npy", 2 * values)
        files = {"fill": "file(x.npy)", "verify": "y = file(y.npy)"}
        self.run_case("opencl", **files)
        faults = {
            f"y[i] = 2 * x[i] + (i >= {COUNT - 100});": f"the last 100 of {COUNT}",
            "y[i] = 2 * x[i] + (i % 4096 == 0);": "1280 of 5242880 values",
            "y[i] = x[i];": "is 0.5 times the other",
            "y[i] = 2 * x[i % 2048 * 2560 + i / 2048];": "2048 rows of 2560, transposed",
            "if (i != 4000000) y[i] = 2 * x[i];": "never written, the first at index 4000000",
            RIGHT + "if (i == 5000000) x[i] = 0;": "changed its input x, first at index 5000000",
        }
        for body, saying in faults.items():
            said = {
                self.run_case("opencl", body, **files, status=1, place=place)[0]["message"]
                for place in ("host", "device")
            }
            self.assertEqual(len(said), 1, said)
            self.assertIn(saying, said.pop())

    def test_twins_are_compared_across_the_apis_in_either_order(self):
        for on in (self.gpu_pair(), "opencl,cuda"):
            for side in self.run_case(on, "y[i] = 2.000001f * x[i];"):
                self.assertEqual(side["figures"]["placements"], 4)
            for side in self.run_case(on, "y[i] = 2 * x[i] + (i == 4321987);", status=1):
                self.assertIn("the first and worst is y[4321987]", side["message"])

    def test_a_side_that_goes_wrong_in_shared_memory_does_not_take_its_twin_with_it(self):
        """`t` is zero only before the timed launches, and counts them."""
        for fault, saying in (
            ("x[0] = 0", "changed its input x"),
            ("y[-1] = 1", "before the start"),
        ):
            body = f"{RIGHT} if (i == 0 && ++t[0] == 12) {fault};"
            cuda, opencl = self.run_case(self.gpu_pair(), body, status=1)
            self.assertEqual((cuda["status"], opencl["status"]), ("ok", "wrong"))
            self.assertIn("after the timed launches", opencl["message"])
            self.assertIn(saying, opencl["message"])

    def test_an_unknown_place_for_the_work_is_refused(self):
        done = self.twinbench(
            "run", "empty", "--on", self.cpu(), status=2, env={"TWINBENCH_DATA": "gpu"}
        )
        self.assertIn(
            "TWINBENCH_DATA is 'gpu'; it can be host or device", done.stdout + done.stderr
        )
