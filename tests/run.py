"""Runs every test, and prints one count. usage: run.py BUILD_FOLDER [PART_OF_A_FILE_NAME]...

TWINBENCH_REQUIRE lists what must not be skipped for lack of it: opencl, gpu, nvcc, tools.
Tests run side by side, one for each core, or TWINBENCH_JOBS of them.
"""

import contextlib
import importlib
import os
import re
import subprocess
import sys
import unittest
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent
# They start first, so that none is left to the end.
SLOWEST = ("test_install.py", "test_lessons_live.py", "test_run.py")
Outcome = tuple[Counter, list[str], str]  # the counts, the skips, and what went wrong


def run_cmocka(program: Path) -> Outcome:
    with contextlib.ExitStack() as stack:
        if program.parent.name == "device":
            stack.enter_context(importlib.import_module("harness").gpu_alone())
        done = subprocess.run(
            [program], capture_output=True, text=True, cwd=TESTS.parent, check=False
        )
    passed = len(re.findall(r"^\[ +OK \]", done.stdout, re.M))
    skipped = re.findall(r"^\[ RUN +\] (\S+)\n(.*)\n\[ +SKIPPED \]", done.stdout, re.M)
    failed = len(re.findall(r"^\[ RUN +\]", done.stdout, re.M)) - passed - len(skipped)
    if done.returncode != 0 or not (passed or skipped):
        failed = max(failed, 1)
    skips = [f"{program.name} {name}: {why}" for name, why in skipped]
    counts = Counter(passed=passed, failed=failed, skipped=len(skips))
    return counts, skips, done.stdout + done.stderr if failed else ""


def run_unittest(name: str) -> Outcome:
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromName(name).run(result)
    log = "".join(f"FAILED {test}\n{trace}\n" for test, trace in result.failures + result.errors)
    # A subtest counts as the test that holds it.
    skips = [f"{name}: {why}" for _, why in result.skipped[:1] if not log]
    return Counter(["failed" if log else "skipped" if skips else "passed"]), skips, log


def names_in(suite: unittest.TestSuite) -> Iterator[str]:
    for test in suite:
        yield from names_in(test) if isinstance(test, unittest.TestSuite) else [test.id()]


def main() -> int:
    build, wanted = Path(sys.argv[1]).resolve(), sys.argv[2:]
    os.environ["TWINBENCH_BUILD"] = str(build)
    os.environ["XDG_CACHE_HOME"] = str(build / "cache")
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(TESTS / "cli"))
    importlib.import_module("harness").devices()  # listed once, for every process
    jobs = int(os.environ.get("TWINBENCH_JOBS", 0)) or len(os.sched_getaffinity(0))
    total: Counter = Counter()
    skips: list[str] = []
    with ProcessPoolExecutor(jobs) as pool:
        started = defaultdict(list)
        paths = [*TESTS.glob("*/test_*.c"), *TESTS.glob("cli/test_*.py")]
        for path in sorted(paths, key=lambda path: (path.name not in SLOWEST, path)):
            name = path.relative_to(TESTS)
            if wanted and not any(part in str(name) for part in wanted):
                continue
            if path.suffix == ".c":
                started[path.stem].append(
                    pool.submit(run_cmocka, build / "tests" / name.with_suffix(""))
                )
                continue
            for test in names_in(
                unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(path.stem))
            ):
                started[path.name].append(pool.submit(run_unittest, test))
        for file, futures in started.items():
            counts: Counter = Counter()
            for own, skipped, log in (future.result() for future in futures):
                counts += own
                skips += skipped
                print(log, end="")
            total += counts
            passed, failed, skipped = (counts[each] for each in ("passed", "failed", "skipped"))
            print(f"{file}: {passed} ok, {failed} not, {skipped} skipped", flush=True)
    for skip in skips:
        print("skipped", skip)
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
