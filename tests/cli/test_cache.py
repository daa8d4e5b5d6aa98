"""The cache: who can read it, how large it gets, and what a killed run leaves in it."""

import fcntl
import os
import socket
import stat
import time
from pathlib import Path

from harness import ROOT, CommandTest

MIB = 1 << 20
DAY = 24 * 3600


class Cache(CommandTest):
    def entry(self, name, size=0, age=0):
        """A sparse file, which takes no room on the disk."""
        path = self.write(f"cache/twinbench/{name}", "")
        os.truncate(path, size)
        for each in (path, path.parent):
            os.utime(each, (time.time() - age,) * 2)
        return path

    def any_command(self):
        self.twinbench("convert", "1ms", env={"XDG_CACHE_HOME": str(self.folder / "cache")})

    def add_entries(self):
        """Reading a source adds what was found to the cache. Gives the new entries."""
        before = set(self.folder.glob("cache/twinbench/*/*"))
        source = self.write("k.cl", "kernel void k(global float *y) { y[0] = 1; }")
        self.twinbench("draft", source, env={"XDG_CACHE_HOME": str(self.folder / "cache")})
        return set(self.folder.glob("cache/twinbench/*/*")) - before

    def test_a_command_that_adds_nothing_leaves_the_entries_alone(self):
        self.assertTrue(self.add_entries())
        large = self.entry("nvcc/a", 300 * MIB, DAY)
        self.any_command()
        self.assertFalse(self.add_entries())  # it finds them there
        self.assertTrue(large.exists())

    def test_the_least_recently_used_entries_go_past_256_mib(self):
        names = ["nvcc/a", "explain/b/kernel.cl", "source/c", "nvcc/d"]
        entries = [self.entry(name, 100 * MIB, age * DAY) for age, name in enumerate(names, 1)]
        os.utime(entries[3], (time.time(), time.time() - 4 * DAY))  # written long ago, just read
        self.add_entries()
        self.assertEqual([path.exists() for path in entries], [True, False, False, True])

    def test_it_holds_at_most_4096_entries(self):
        entries = [self.entry(f"opencl/{age}", age=age * 10) for age in range(4100)]
        kept = 4096 - len(self.add_entries())
        self.assertEqual([path for path in entries if not path.exists()], entries[kept:])

    def test_what_is_not_ours_is_never_removed(self):
        other = self.entry("results/large", 300 * MIB, DAY)
        linked = self.write("elsewhere/large", "")
        os.truncate(linked, 300 * MIB)
        (self.folder / "cache/twinbench/nvcc").symlink_to(linked.parent)
        self.add_entries()
        self.assertTrue(other.exists() and linked.exists())

    def test_a_killed_runs_folder_goes_and_a_live_ones_stays(self):
        host = socket.gethostname()
        killed, live = (self.entry(f"scratch/{host}@{name}/out.npy") for name in "ab")
        recent, old = (self.entry(f"scratch/far@{age}/out.npy", age=age * DAY) for age in (1, 8))
        lock = os.open(live.parent, os.O_RDONLY)
        self.addCleanup(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_SH)
        self.any_command()
        kept = [path.parent.exists() for path in (killed, live, recent, old)]
        self.assertEqual(kept, [False, True, True, False])

    def test_other_users_can_read_nothing_in_it_old_entries_included(self):
        self.entry("explain/a/kernel.cl").parents[1].chmod(0o755)
        case = ROOT / "kernels/examples/matmul.ini"
        env = {"XDG_CACHE_HOME": str(self.folder / "cache")}
        self.twinbench("run", case, "--on", self.cpu(), "--samples", 2, env=env)
        folders = list((self.folder / "cache/twinbench").iterdir())
        self.assertGreater(len(folders), 1)
        self.assertEqual({stat.S_IMODE(path.stat().st_mode) for path in folders}, {0o700})

    def test_a_home_that_cannot_be_written_still_has_its_devices(self):
        home = self.write("home", "a file, so that not even root can make a folder in it")
        env = {"HOME": str(home), "XDG_CACHE_HOME": f"{home}/.cache", "TMPDIR": str(self.folder)}
        result, _ = self.measure("run", "empty", "--on", self.cpu(), "--samples", 2, env=env)
        self.assertEqual(result["cases"][0]["sides"][0]["status"], "ok")

    def test_a_cache_that_pocl_cannot_write_is_named_as_the_cause(self):
        self.cpu()
        pocl = Path("/etc/OpenCL/vendors/pocl.icd")
        self.need(pocl.exists(), "opencl", "PoCL")
        env = {
            "OCL_ICD_VENDORS": str(self.write("vendors/pocl.icd", pocl.read_text()).parent),
            "OCL_ICD_FILENAMES": pocl.read_text().strip(),
            "POCL_CACHE_DIR": f"{self.write('file', '')}/cache",
        }
        said = self.twinbench("run", "empty", "--on", "opencl", status=3, env=env).stderr
        self.assertIn("POCL_CACHE_DIR", said)
        self.assertNotIn("make setup", said)
