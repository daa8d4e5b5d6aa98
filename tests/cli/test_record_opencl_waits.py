"""`record` leaves an OpenCL program alone, and still gets its order and all that it receives."""

import os
import signal
import subprocess

from recorded import IN_GRAPH, MAPPED, PROGRAMS, SHARED, RecordingTest, moves, of_kind, values

WAITS, OBJECTS = PROGRAMS / "waits_opencl", PROGRAMS / "objects_opencl"
ON_CPU = {"TWINBENCH_TEST_CPU": "1"}
UNSUPPORTED = 77
NONE = [None, 0]


def contents(listing, direction):
    """The values of each transfer in that direction; None where it has no content."""
    found = [
        one["content"] for one in of_kind(listing, "transfer") if one["direction"] == direction
    ]
    return [content and values(content) for content in found]


def shared(listing):
    return [one for one in of_kind(listing, "transfer") if one["flags"] & SHARED]


def earlier_launches(listing, event):
    """The numbers of the launches that the event waits for, directly or not."""
    launches, found, left = of_kind(listing, "launch"), set(), list(event["waits"])
    while left:
        earlier = listing["events"][left.pop()]
        left += earlier["waits"]
        found |= {launches.index(earlier) + 1} if earlier["kind"] == "launch" else set()
    return found


class WayTest(RecordingTest):
    def way(self, program, word, warnings=(), options=(), unsupported=(UNSUPPORTED,)):
        """No warning means that `record` has replayed the program, and got what it received."""
        self.cpu()
        env = {**os.environ, **ON_CPU}
        alone = subprocess.run(
            [program, word], capture_output=True, text=True, env=env, check=False
        )
        if alone.returncode in unsupported:
            self.skipTest(f"the runtime cannot do {word}")
        listing = self.on_cpu(program, word, options=options)
        self.assertEqual(listing["stdout"], alone.stdout)
        self.assertEqual(listing["warnings"], list(warnings), listing["stderr"])
        return listing


class LeftAlone(WayTest):
    def test_the_runtime_gets_the_programs_own_waits_commands_and_options_and_no_others(self):
        trace = PROGRAMS / "call_trace.so"
        # The recorder calls the next library that is preloaded, unless it is a layer too.
        script = 'unset OPENCL_LAYERS; LD_PRELOAD="$LD_PRELOAD $0" exec "$@"'
        for program, word in [
            ("calls_opencl", "transfers"),
            ("solver_opencl", "n=64"),
            ("waits_opencl", "relayed"),
            ("waits_opencl", "host-memory"),
        ]:
            with self.subTest(word):
                command = ("sh", "-c", script, trace, PROGRAMS / program, word)
                listing = self.on_cpu(*command)
                self.assertEqual(listing["stdout"], self.alone(*command, env=ON_CPU))
                traced = listing["stdout"].count("clEnqueueNDRangeKernel")
                self.assertEqual(traced, len(of_kind(listing, "launch")))
                self.assertEqual(listing["warnings"], [])

    def test_queues_and_events_answer_as_they_do_alone(self):
        listing = self.way(WAITS, "queries")
        self.assertEqual(listing["stdout"].count("times -7"), 3)
        self.assertTrue(all(one["device"][0] for one in of_kind(listing, "launch")))

    def test_a_refused_call_gets_its_error_and_is_not_written(self):
        listing = self.way(OBJECTS, "refused")
        self.assertEqual([move[0] for move in moves(listing)], ["upload", "download"])


class Order(WayTest):
    def test_events_markers_and_barriers_order_an_out_of_order_queue(self):
        listing = self.way(WAITS, "out-of-order")
        self.assertEqual(
            [earlier_launches(listing, one) for one in of_kind(listing, "launch")],
            [set(), set(), {1}, set(), {1, 2, 3}, {4}, {1, 2, 3, 4, 6}, {1, 2, 3, 5}],
        )
        (finish,) = of_kind(listing, "wait")
        self.assertEqual(earlier_launches(listing, finish), {1, 2, 3, 4, 6, 7})

    def test_one_wait_covers_any_number_of_unordered_commands(self):
        listing = self.way(WAITS, "wide")
        self.assertEqual(contents(listing, "download"), [[11], [12], [13], [14]] * 250)

    def test_each_queue_has_its_device(self):
        launches = of_kind(self.way(OBJECTS, "two-devices"), "launch")
        self.assertEqual([one["device_number"] for one in launches], [1, 2])


class Receipts(WayTest):
    def test_a_download_is_read_however_the_host_learns_that_it_has_ended(self):
        firsts = [one[0] for one in contents(self.way(WAITS, "every-wait"), "download")]
        self.assertEqual(firsts, [11, 21, 31, 31, 41, 51, 61])

    def test_a_download_never_gets_the_bytes_of_a_later_one(self):
        listing = self.way(WAITS, "overwritten", ["replay-unchecked"])
        self.assertEqual(contents(listing, "download"), [None, [11, 12, 13, 14], None, [21, 22]])
        discarded = [one["discarded"] for one in of_kind(listing, "transfer")[1:]]
        self.assertEqual(discarded, [True, False, False, False])

    def test_rows_that_lie_between_each_other_are_both_read(self):
        self.assertEqual(contents(self.way(WAITS, "columns"), "download"), [[11, 13], [12, 14]])

    def test_an_upload_of_what_a_download_is_yet_to_bring(self):
        self.assertEqual(contents(self.way(WAITS, "relayed"), "upload")[-1], [11, 12, 13, 14])

    def test_such_an_upload_is_reported_missing_once_its_source_is_overwritten(self):
        listing = self.way(WAITS, "relay-overwritten", ["recorder-problem", "not-replayed"])
        self.assertIsNone(contents(listing, "upload")[-1])

    def test_an_upload_behind_a_user_event_is_read_when_that_is_set(self):
        self.assertEqual(contents(self.way(WAITS, "filled-late"), "upload")[-1], [5, 6, 7, 8])

    def test_host_memory_that_has_gone_is_not_read(self):
        listing = self.way(WAITS, "memory-gone", ["recorder-problem", "replay-unchecked"])
        self.assertEqual(contents(listing, "download"), [None, None])

    def test_a_download_that_is_never_waited_for_has_no_content(self):
        self.assertEqual(contents(self.on_cpu(WAITS, "never-waited"), "download"), [None])


class SharedMemory(WayTest):
    def test_the_hosts_changes_are_uploads_and_the_devices_are_downloads(self):
        listing = self.way(WAITS, "host-memory")
        self.assertEqual(
            [(one["direction"], values(one["content"])[:2]) for one in shared(listing)],
            [
                ("download", [21, 22]),
                ("upload", [0, 22]),
                ("download", [100, 122]),
                ("download", [1100, 1122]),
            ],
        )

    def test_memory_that_is_mapped_as_the_standard_asks_gets_no_further_transfers(self):
        listing = self.way(WAITS, "host-memory-mapped")
        self.assertEqual(shared(listing), [])
        self.assertEqual(contents(listing, "download"), [[11, 12, 13, 14], [100, 112, 113, 114]])

    def test_a_buffer_that_is_still_mapped(self):
        listing = self.way(WAITS, "still-mapped")
        found = [values(one["content"]) for one in shared(listing)]
        self.assertEqual(found, [[0, 2, 3, 4], [10, 12, 13, 14]])
        self.assertEqual(of_kind(listing, "launch")[0]["flags"], MAPPED)

    def test_only_the_block_that_changed_is_uploaded_again(self):
        uploads = [one for one in shared(self.way(WAITS, "large-shared")) if one["to"] != NONE]
        places = [(one["to"][1], one["size"]) for one in uploads]
        self.assertEqual(places, [(0, 256 << 10), (128 << 10, 64 << 10)])

    def test_a_pointer_inside_a_buffer_exposes_it(self):
        found = [values(one["content"]) for one in shared(self.way(WAITS, "hidden-pointer"))]
        self.assertEqual(found, [[1, 2, 3, 4], [11, 12, 13, 14]])

    def test_what_the_host_may_read_while_the_device_writes_is_unchecked(self):
        listing = self.way(WAITS, "shared-in-turns", ["replay-unchecked"])
        self.assertEqual(contents(listing, "download"), [None, [1] * 4 + [2] * 4])


class Cap(WayTest):
    """The program makes 1025 different uploads and 1024 different downloads, of 16 bytes each."""

    def test_many_small_transfers_are_all_kept(self):
        listing = self.way(WAITS, "many-transfers")
        self.assertEqual(contents(listing, "upload")[1:], [[i, 0, 0, 0] for i in range(1024)])
        self.assertEqual(contents(listing, "download"), [[i + 1, 1, 1, 1] for i in range(1024)])
        timed = [one["device"][0] > 0 for one in of_kind(listing, "transfer")[1:]]
        self.assertEqual(timed, [True] * 1000 + [False, True] * 524)  # downloads have events

    def test_downloads_leave_room_for_uploads(self):
        listing = self.way(WAITS, "many-transfers", options=("--data", "24KiB"))
        self.assertLessEqual(listing["data_bytes"], 24 << 10)
        self.assertTrue(all(contents(listing, "upload")))
        self.assertNotIn(None, contents(listing, "download"))
        self.assertIn("", contents(listing, "download"))

    def test_past_the_cap_it_says_what_size_would_do(self):
        listing = self.on_cpu(WAITS, "many-transfers", options=("--data", "8KiB"))
        self.assertLessEqual(listing["data_bytes"], 8 << 10)
        self.assertIn("--data 1MiB", listing["unreplayable"])

    def test_with_chosen_launches_only_the_downloads_next_to_them_are_stored(self):
        listing = self.way(WAITS, "many-transfers", options=("--launches", "10"))
        stored = [one[0] for one in contents(listing, "download") if one != ""]
        self.assertEqual(stored, [9, 10])


class Objects(WayTest):
    def test_an_images_rows_are_kept_without_their_padding(self):
        listing = self.way(OBJECTS, "padded-images")
        self.assertEqual(contents(listing, "upload")[1:], [[1, 2, 3, 4], [1, 2, 3, 4], [2, 9]])
        self.assertEqual(contents(listing, "download")[0], [2, 4])

    def test_an_image_over_a_buffer_is_a_view_of_it(self):
        listing = self.way(OBJECTS, "image-over-buffer")
        self.assertEqual([view["allocation"] for view in listing["views"]], [0])
        self.assertEqual(of_kind(listing, "launch")[1]["arguments"][2]["view"], 0)
        self.assertEqual(contents(listing, "download"), [[111, 112, 113, 114]])

    def test_a_colour_over_a_buffer_becomes_its_pixel(self):
        crashes = -signal.SIGSEGV  # as PoCL 3.1 does
        listing = self.way(OBJECTS, "colour-over-buffer", unsupported=(UNSUPPORTED, crashes))
        self.assertEqual(of_kind(listing, "transfer")[1]["pattern"], "00ff3300")

    def test_a_buffer_is_freed_with_its_last_sub_buffer(self):
        kinds = [event["kind"] for event in self.way(OBJECTS, "parent-released")["events"]]
        self.assertEqual((kinds[-3:], kinds.count("free")), (["launch", "transfer", "free"], 1))

    def test_a_clone_keeps_the_arguments_that_it_was_made_with(self):
        launches = of_kind(self.way(OBJECTS, "cloned"), "launch")
        added = [(values(one["arguments"][1]["bytes"]), one["extent"][0]) for one in launches]
        self.assertEqual(added, [([10], 4), ([100], 4), ([10], 1)])

    def test_coarse_grained_svm(self):
        listing = self.way(OBJECTS, "coarse-svm")
        self.assertEqual(
            moves(listing)[1:],
            [
                ("upload", [1, 0], NONE, 16),
                ("copy", [2, 16], [1, 0], 16),
                ("download", NONE, [2, 16], 16),
            ],
        )
        self.assertEqual([one["allocation"] for one in of_kind(listing, "free")], [1])

    def test_a_kernel_that_the_callback_of_a_link_makes_has_its_parts(self):
        listing = self.way(OBJECTS, "link-with-callback")
        code = listing["codes"][of_kind(listing, "launch")[0]["code"]]
        self.assertEqual([listing["codes"][i]["flags"] for i in code["parts"]], ["-DTIMES=3"] * 2)

    def test_a_command_buffers_transfers_are_written_at_each_enqueue(self):
        listing = self.way(OBJECTS, "buffered-transfers")
        both = [("fill", [1, 4], NONE, 8), ("copy", [0, 8], [1, 4], 8)]
        self.assertEqual(moves(listing)[1:-1], both * 2)
        fill, copy = of_kind(listing, "transfer")[3:5]
        self.assertEqual((fill["flags"], values(fill["pattern"])), (IN_GRAPH, [7]))
        self.assertEqual(copy["waits"], [listing["events"].index(fill)])

    def test_what_is_not_followed_is_named(self):
        for word, code, name in [
            ("system-pointer", "output-in-svm", "shared virtual memory"),
            ("native-kernel", "native-kernel-not-followed", "native kernels"),
            ("cancelled", "call-not-followed", "a user event that cancels"),
        ]:
            with self.subTest(word):
                listing = self.way(OBJECTS, word, [code, "not-replayed"])
                self.assertIn(name, listing["unreplayable"])
