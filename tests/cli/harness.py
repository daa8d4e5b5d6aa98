"""What the command-line tests share: the program, a scratch folder, and the devices."""

import contextlib
import fcntl
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TWINBENCH_BUILD", ROOT / "build"))
PROGRAM = BUILD / "bin" / "twinbench"
REQUIRED = set(os.environ.get("TWINBENCH_REQUIRE", "").split(","))
# Oclgrind is preloaded, and so comes before the runtime of a build with ASan.
PRELOADED = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}


@functools.cache
def listing():
    return subprocess.run([PROGRAM, "devices"], capture_output=True, text=True, check=False).stdout


def devices():
    """Each target's name, with its kind: {"cuda:0": "gpu", "opencl:0": "cpu"}."""
    return dict(re.findall(r"^((?:cuda|opencl):\d+) +(\w+)", listing(), re.M))


def flag_for_variables(device):
    """The language in which a program may have variables. Newer PoCLs refuse OpenCL C 2.0."""
    is_newer = re.search(rf"^{device} .*\n.* PoCL (?!3\.)", listing(), re.M)
    return "-cl-std=CL3.0" if is_newer else "-cl-std=CL2.0"


@contextlib.contextmanager
def gpu_alone():
    """Processes that share a GPU take turns on it, and would break each other's holds."""
    with (BUILD / "gpu.lock").open("w") as lock:
        if "gpu" in devices().values():
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def working_tool(*names):
    """The first of these that is the real program: Ubuntu leaves placeholders under some names."""
    for path in filter(None, map(shutil.which, names)):
        done = subprocess.run([path, "--version"], capture_output=True, text=True, check=False)
        if done.returncode == 0 and re.search(r"\d\.\d", done.stdout):
            return path
    return None


def workers_of(pid):
    """The processes whose parent this is."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="twinbench-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.use_gpu = functools.cache(lambda: self.enterContext(gpu_alone()))

    def twinbench(self, *words, status=0, env=None, program=PROGRAM):
        """Runs the program in the scratch folder, and checks its exit code."""
        done = subprocess.run(
            [program, *map(str, words)],
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            timeout=600,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{words}\n{done.stdout}\n{done.stderr}")
        return done

    def refused(self, *words, saying, status=2):
        """The program answers with one line, which names the cause."""
        done = self.twinbench(*words, status=status)
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        self.assertIn(saying, done.stderr)
        self.assertEqual(done.stdout, "")

    def measure(self, *words, status=0, env=None):
        """Runs a measuring command. Gives its result file, and its output on one line."""
        (self.folder / "result.json").unlink(missing_ok=True)  # or a failed run would keep it
        done = self.twinbench(*words, "--json", "result.json", status=status, env=env)
        result = json.loads((self.folder / "result.json").read_text())
        return result, " ".join((done.stdout + done.stderr).split())

    def count_workers(self, *words, status=0):
        """Measures, and gives the result and the number of processes that loaded OpenCL's side."""
        logs = Path(tempfile.mkdtemp(dir=self.folder))
        env = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(logs / "loader")}
        result, _ = self.measure(*words, status=status, env=env)
        said = "".join(path.read_text() for path in logs.iterdir())
        return result, len(re.findall(r"calling init: .*/twinbench/opencl\.so", said))

    def assert_timed_alone(self, side):
        """One launch to a sample. On a busy CPU a short one may be lost, which must be said."""
        if devices()[side["target"]] == "cpu" and "device" not in side["clocks"]:
            self.assertIn("There is no `device` time", " ".join(side["notes"]))
        else:
            self.assertEqual(side["launches"], 1)

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def need(self, present, requirement, what):
        """Skips the test without the thing, or fails it if TWINBENCH_REQUIRE lists it."""
        if not present and requirement in REQUIRED:
            self.fail(f"no {what}, which TWINBENCH_REQUIRE={requirement} demands")
        if not present:
            self.skipTest(f"no {what}")

    def cpu(self):
        """An OpenCL CPU, where a kernel may crash or hang and harm nobody."""
        names = [name for name, kind in devices().items() if kind == "cpu"]
        self.need(names, "opencl", "OpenCL CPU device")
        return names[0]

    def gpu_pair(self):
        gpus = {name.split(":")[0] for name, kind in devices().items() if kind == "gpu"}
        self.need(gpus == {"cuda", "opencl"}, "gpu", "GPU with both CUDA and OpenCL")
        self.use_gpu()
        return "cuda,opencl"

    def every_device(self):
        self.need(devices(), "opencl", "device")
        self.use_gpu()
        return list(devices())

    def best_devices(self):
        """One for each API: what a bare target means."""
        return [name for name in self.every_device() if name.endswith(":0")]

    def need_library(self, device, library):
        plugin = BUILD / "lib" / "twinbench" / f"{device.split(':')[0]}.so"
        built = library == "native" or b"built without VkFFT" not in plugin.read_bytes()
        self.need(built, "tools", "VkFFT in this build")

    def need_nvcc(self):
        self.need((BUILD / "lib/twinbench/cuda.so").exists(), "nvcc", "CUDA toolkit")

    def real_nvcc(self):
        self.need_nvcc()
        path = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
        self.need(os.path.exists(path), "nvcc", "nvcc on the PATH")
        return path
