"""What `twinbench record` keeps of CUDA programs: on a simulated driver, and on a GPU."""

import signal

from harness import BUILD
from recorded import (
    BLOCKING,
    IN_GRAPH,
    PROGRAMS,
    SHARED,
    STRIDED,
    RecordingTest,
    moves,
    of_kind,
    values,
)

NONE = [None, 0]


def added(listing):
    """The value that each launch of `add` was given."""
    return [values(one["arguments"][1]["bytes"])[0] for one in of_kind(listing, "launch")]


def symbols(listing, launch):
    return [listing["memory"][at]["symbol"] for at in launch["reached"]]


class DriverCalls:
    """The same expectations for both drivers."""

    def test_what_nvrtc_was_given_stays_with_the_module_that_came_of_it(self):
        built = (BUILD / "lib/twinbench/capture/nvrtc.so", PROGRAMS / "nvrtc_cuda")
        self.need(all(path.exists() for path in built), "gpu", "NVRTC and CUPTI")
        for program, image in (("nvrtc_cuda", "ptx"), ("nvrtc_cuda_opened", "cubin")):
            with self.subTest(program):
                listing = self.compiling(PROGRAMS / program, image)
                given = listing["kernels"][0]["nvrtc"]
                self.assertEqual((listing["stdout"], given["name"]), ("10\n", "made.cu"))
                self.assertIn("a[threadIdx.x] += SCALE * value;", given["text"])
                self.assertEqual(given["headers"], {"scale.h": "#define SCALE FACTOR\n"})
                self.assertEqual(given["options"][1:], ["-DFACTOR=1"])
                self.assertEqual(given["name_expressions"], ["clear<3>"])

    def test_a_module_that_is_loaded_by_its_first_launch(self):
        listing = self.calls("library")
        (kernel,) = listing["kernels"]
        self.assertEqual(
            (listing["api"], listing["stdout"], kernel["name"]), ("cuda", "3\n", "add")
        )
        self.assertTrue(bytes.fromhex(kernel["code"]).startswith(b"\x7fELF"))
        launches = of_kind(listing, "launch")
        self.assertEqual(added(listing), [1, 2])
        self.assertEqual([symbols(listing, one) for one in launches], [["bias"]] * 2)
        self.assertEqual((launches[0]["extent"], launches[0]["group"]), ([1, 1, 1], [16, 1, 1]))
        self.assertTrue(
            all(one["replayable"] and one["device"][1] > one["device"][0] for one in launches)
        )
        self.assertEqual(listing["warnings"], [])

    def test_interior_pointers_variables_packed_arguments_and_structs(self):
        listing = self.calls("arguments")
        interior, packed, indirect = of_kind(listing, "launch")
        pointer = interior["arguments"][0]
        self.assertEqual((pointer["kind"], pointer["offset"], pointer["size"]), ("pointer", 8, 56))
        (bias,) = interior["reached"]
        variable = [listing["memory"][bias][key] for key in ("size", "symbol", "code")]
        self.assertEqual(variable, [4, "bias", interior["code"]])
        self.assertIn(("upload", [bias, 0], NONE, 4), moves(listing))
        self.assertEqual((values(packed["arguments"][1]["bytes"]), packed["shared"]), ([5], 32))
        self.assertEqual(indirect["reached"], [0, bias])
        address = values(indirect["arguments"][0]["bytes"], "Q")[0]
        self.assertEqual(address, listing["memory"][0]["address"])
        self.assertTrue(indirect["replayable"])
        self.assertEqual(listing["warnings"], [])
        self.assertIn("call-refused", listing["remarks"])

    def test_transfers_take_their_direction_from_their_addresses(self):
        listing = self.calls("transfers")
        self.assertEqual(
            moves(listing)[1:-1],
            [
                ("upload", [0, 4], NONE, 16),
                ("fill", [0, 32], NONE, 8),
                ("copy", [2, 8], [0, 4], 12),
                ("download", NONE, [0, 0], 12),
                ("upload", [3, 0], NONE, 8),
            ],
        )
        upload, _, _, download = of_kind(listing, "transfer")[1:5]
        self.assertEqual(
            [(one["pinned"], one["flags"]) for one in (upload, download)],
            [(False, BLOCKING), (True, 0)],
        )
        self.assertEqual(values(download["content"]), [0, 1, 2])
        self.assertNotEqual(upload["queue"], download["queue"])
        self.assertEqual([one["allocation"] for one in of_kind(listing, "free")], [2])
        self.assertEqual(values(of_kind(listing, "transfer")[2]["pattern"]), [9])

    def test_a_captured_launch_is_written_at_each_launch_of_its_graph_and_not_before(self):
        listing = self.calls("graph")
        launches = of_kind(listing, "launch")
        self.assertEqual((added(listing), listing["stdout"]), ([5, 5, 2], "12\n"))
        self.assertEqual([one["flags"] for one in launches], [IN_GRAPH, IN_GRAPH, 0])
        self.assertTrue(all(one["device"][1] > one["device"][0] for one in launches))

    def test_allocating_during_a_capture_does_not_spoil_it(self):
        (launch,) = of_kind(self.calls("allocated-in-capture"), "launch")
        self.assertEqual(launch["arguments"][0]["allocation"], 1)

    def test_pinned_memory_is_read_around_a_launch_that_reaches_it_and_no_other(self):
        for word, expected in {
            "host-memory": [("upload", 0), ("download", 1)],
            "host-pointer-in-buffer": [("upload", 0), ("download", 0)],
            "transfers": [],
        }.items():
            with self.subTest(word):
                shared = [
                    (one["direction"], values(one["content"])[0])
                    for one in of_kind(self.calls(word), "transfer")
                    if one["flags"] & SHARED
                ]
                self.assertEqual(shared, expected)

    def test_a_warning_for_each_way_to_hide_a_result_and_for_no_other(self):
        for word, warnings in {
            "queries": [],
            "rectangle": [],
            "graph": [],
            "host-memory": [],
            "transfers": [],
            "host-pointer-in-buffer": [],
            "unknown-call": ["call-not-followed"],
        }.items():
            with self.subTest(word):
                self.assertEqual(self.calls(word)["warnings"][:1], warnings)

    def test_a_rectangle_is_kept_as_its_rows_end_to_end(self):
        download = of_kind(self.calls("rectangle"), "transfer")[-2]
        self.assertEqual((download["flags"], download["from"]), (BLOCKING | STRIDED, [0, 4]))
        self.assertEqual(values(download["content"]), [12, 13, 16, 17])
        rows = download["rows"]
        self.assertEqual((rows["width"], rows["height"], rows["from"][0]), (8, 2, 16))

    def test_each_copy_of_a_batch_is_a_transfer(self):
        listing = self.calls("batch")
        if "batched" not in listing["stdout"]:
            self.skipTest("no batched copies before CUDA 13")
        copies = [
            (one["from"], values(one["content"])) for one in of_kind(listing, "transfer")[1:3]
        ]
        self.assertEqual(copies, [([0, 0], [7]), ([0, 8], [7, 7])])

    def test_the_recorder_adds_no_wait(self):
        listing = self.calls("many", "1000")
        self.assertEqual([wait["flags"] for wait in of_kind(listing, "wait")], [0] * 11)
        self.assertEqual(sum(one["device"][0] > 0 for one in of_kind(listing, "launch")), 1000)

    def test_what_came_before_a_crash_opens(self):
        self.assertEqual(added(self.calls("crash", status=128 + signal.SIGKILL)), [1, 1, 1])


class Simulated(DriverCalls, RecordingTest):
    def compiling(self, program, image):
        env = {"LD_LIBRARY_PATH": str(PROGRAMS / "simulated"), "CUDA_CACHE_DISABLE": "1"}
        return self.record(program, image, "-arch=sm_80", env=env)

    def calls(self, *words, cubin="calls_kernels", env=None, **others):
        self.need((BUILD / "lib/twinbench/capture/cuda.so").exists(), "gpu", "CUPTI from CUDA 12.4")
        env = {"LD_LIBRARY_PATH": str(PROGRAMS / "simulated"), **(env or {})}
        listing = self.record(
            PROGRAMS / "calls_cuda", PROGRAMS / f"{cubin}.cubin", *words, env=env, **others
        )
        # The simulated driver cannot replay, so the launches have no snapshots.
        return {
            **listing,
            "warnings": [code for code in listing["warnings"] if code != "not-replayed"],
        }

    def test_a_kernel_keeps_the_length_that_the_driver_gave(self):
        launches = of_kind(self.calls("library"), "launch")
        self.assertEqual([one["device"][1] - one["device"][0] for one in launches], [1000, 1000])

    def test_managed_memory_is_shared_with_the_host_and_copied_on_the_device(self):
        listing = self.calls("managed")
        seen = [
            (one["direction"], one["flags"], one["content"] and values(one["content"])[0])
            for one in of_kind(listing, "transfer")[1:-1]
        ]
        expected = [
            move
            for first in (10, 20)
            for move in (
                ("upload", SHARED, first),
                ("copy", 0, None),
                ("download", SHARED, first + 1),
            )
        ]
        self.assertEqual((seen, listing["warnings"]), (expected, []))

    def test_a_kernel_that_is_given_pageable_memory_is_not_followed(self):
        self.assertEqual(self.calls("pageable")["warnings"], ["call-not-followed"])

    def test_a_module_with_a_managed_variable_is_not_followed(self):
        listing = self.calls("queries", cubin="kernels_MANAGED")
        self.assertEqual(listing["warnings"], ["call-not-followed"])
        self.assertIn("__managed__", listing["stderr"])

    def test_a_module_that_can_print_is_warned_of(self):
        listing = self.calls("queries", cubin="kernels_PRINTING")
        self.assertEqual(listing["warnings"], ["output-printed"])

    def test_under_another_profiler_the_program_runs_and_the_cause_is_named(self):
        listing = self.calls("library", env={"SIMULATED_PROFILER": "1"})
        self.assertEqual(listing["stdout"], "3\n")
        self.assertIn("is another profiler attached?", listing["stderr"])


class OnGpu(DriverCalls, RecordingTest):
    def compiling(self, program, image):
        self.gpu_pair()
        query = ("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
        capability = self.alone(*query).split()[0].replace(".", "")
        return self.record(program, image, f"-arch=sm_{capability}")

    def calls(self, *words, **others):
        self.gpu_pair()
        return self.record(
            PROGRAMS / "calls_cuda", PROGRAMS / "calls_kernels.ptx", *words, **others
        )

    def test_snapshots_come_from_a_replay(self):
        launches = of_kind(self.calls("library"), "launch")
        after = [
            values(one["after"])
            for launch in launches
            for one in launch["snapshots"]
            if one["allocation"] == 0
        ]
        self.assertEqual(after, [[1] * 16, [3] * 16])

    def test_memory_that_nothing_wrote_is_not_stored(self):
        (launch,) = of_kind(self.calls("leftovers"), "launch")
        self.assertNotIn(0x21212121, values(launch["snapshots"][0]["before"]))
        self.assertEqual(len(values(launch["snapshots"][0]["before"])), 16)

    def test_static_and_shared_cudart(self):
        self.gpu_pair()
        for name in ("solver_cuda", "solver_cuda_shared"):
            command = (PROGRAMS / name, "n=64", "steps=3")
            listing = self.record(*command)
            self.assert_solver(listing, 3)
            self.assertEqual((listing["stdout"], listing["caveats"]), (self.alone(*command), ""))
            self.assertEqual([move[0] for move in moves(listing)], ["upload", "upload", "download"])
