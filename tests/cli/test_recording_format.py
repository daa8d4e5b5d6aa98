"""Format 2 as a file: tests/fixtures/recording-2 keeps opening, and damage to it is a clear error.
tests/fixtures/recording-2.py is its program."""

import os
import shutil
import struct

from harness import ROOT
from recorded import SHARED, STRIDED, RecordingTest, of_kind, values

FIXTURE = ROOT / "tests/fixtures/recording-2"
LOG_HEADER_BYTES, RECORD_KINDS = 720, 12


def records(log):
    """Where each record starts, with its kind."""
    at = LOG_HEADER_BYTES
    while at < len(log):
        (size_and_kind,) = struct.unpack_from("<I", log, at)
        yield at, size_and_kind & 255
        at += 8 + (size_and_kind >> 8)


class Format2(RecordingTest):
    def test_it_opens_with_all_that_its_program_did(self):
        listing = self.listing(FIXTURE)
        (launch,) = of_kind(listing, "launch")
        pixels, fill, rows, shared, download = of_kind(listing, "transfer")
        self.assertEqual((listing["unreplayable"], listing["warnings"]), (None, []))
        self.assertEqual(listing["remarks"], ["reads-unwritten"])
        self.assertEqual([one["kind"] for one in listing["memory"]], ["device", "svm", "image"])
        self.assertEqual(listing["codes"][launch["code"]]["parts"], [0])
        self.assertEqual([one.get("view") for one in launch["arguments"]], [None, 0, 1, None])
        self.assertEqual(values(pixels["content"], "f"), [10] * 4)
        self.assertEqual((values(fill["pattern"], "f"), fill["size"]), ([2], 12))
        self.assertEqual((rows["flags"] & STRIDED, rows["rows"]["to"][0]), (STRIDED, 8))
        self.assertEqual((shared["flags"], values(shared["content"], "f")), (SHARED, [1] * 4))
        self.assertEqual(values(download["content"], "f"), [6, 13, 16, 11])
        self.assertEqual(launch["snapshots"][0]["after"], download["content"])
        self.assertEqual([listing["events"][at] for at in download["waits"]], [launch])

    def test_it_replays(self):
        self.twinbench("replay", FIXTURE, "--on", self.cpu(), "--samples", 2)

    def test_format_1_says_why_it_does_not(self):
        self.assertIn("format 1", self.listing(FIXTURE.with_name("recording-1"))["unreplayable"])

    def test_damage_to_each_kind_of_record_is_named_with_its_place(self):
        log = shutil.copytree(FIXTURE, self.folder / "copy") / "events.1"
        sound = log.read_bytes()
        places = {kind: at for at, kind in records(sound)}
        self.assertEqual(sorted(places), list(range(RECORD_KINDS)))
        for at in places.values():
            log.write_bytes(sound[: at + 8] + bytes([sound[at + 8] ^ 1]) + sound[at + 9 :])
            saying = f"copy is damaged: the record at byte {at} of its events fails its check"
            self.refused("diff", "copy", FIXTURE, "--replays", 0, saying=saying)

    def test_every_command_refuses_a_file_that_is_cut_short(self):
        commands = (
            ("replay", "copy"),
            ("diff", "copy", FIXTURE),
            ("extract", "copy", "--kernel", "add", "--output", "case"),
            ("report", "copy", "--format", "perfetto"),
        )
        for name in ("events.1", "data.1"):
            path = shutil.copytree(FIXTURE, self.folder / "copy", dirs_exist_ok=True) / name
            os.truncate(path, path.stat().st_size // 2)
            for command in commands:
                self.refused(*command, saying="the recording copy is cut short")

    def test_a_replay_refuses_a_damaged_upload(self):
        data = shutil.copytree(FIXTURE, self.folder / "copy") / "data.1"
        pixels, other = struct.pack("4f", *[10] * 4), struct.pack("4f", 10, 10, 10, 11)
        data.write_bytes(data.read_bytes().replace(pixels, other))
        self.refused("replay", "copy", "--on", self.cpu(), saying="its data fails its check")
