"""What a comparison found. Every figure and sentence is the C library's."""

import os
import threading
from collections.abc import Iterator, Mapping
from ctypes import c_char_p, c_int
from dataclasses import dataclass
from typing import Any, Literal

from ._library import CLOCKS, OK, Bench, Estimate, decode, library

Verdict = Literal["inconclusive", "same", "faster", "slower"]
VERDICTS: tuple[Verdict, ...] = ("inconclusive", "same", "faster", "slower")


@dataclass(frozen=True)
class Time:
    """A median, and its 95% interval."""

    median_ns: float
    low_ns: float
    high_ns: float


@dataclass(frozen=True)
class Ratio:
    """A callable's time over the first callable's, and its 95% interval."""

    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Note:
    code: str
    text: str


@dataclass(frozen=True)
class Timing:
    """One callable's clocks. A clock that could not be read is None, and a note says why."""

    device: Time | None
    net: Time | None
    events: Time | None
    wall: Time | None
    enqueue: Time | None
    first: Time | None
    ratio: Ratio | None  # None for the first callable, as the verdict is
    verdict: Verdict | None
    notes: tuple[Note, ...]
    error: str | None  # why it has no times at all


class Error(Exception):
    """The library refused or failed. `status` is the exit code that the command would have.
    `result` is set if the run finished, and has the times of the callables that did not fail."""

    def __init__(self, message: str, status: int = 4, result: "Result | None" = None) -> None:
        super().__init__(message)
        self.status, self.result = status, result

    def __reduce__(self) -> tuple[Any, ...]:
        return Error, (str(self), self.status)  # a Result cannot leave its process


def require(bench: Bench, status: int) -> None:
    if status != OK:
        raise Error(bench.error(), status)


def _read_timing(bench: Bench, work: int) -> Timing:
    lib, found, verdict, code = library(), Estimate(), c_int(), c_char_p()
    times: dict[str, Time | None] = dict.fromkeys(CLOCKS)
    for number, clock in enumerate(CLOCKS):
        if lib.twinbench_time(bench, work, number, found) == OK:
            times[clock] = Time(found.median, found.low, found.high)
    error = None if any(times.values()) else bench.error()
    notes: list[Note] = []
    while text := lib.twinbench_note(bench, work, len(notes), code):
        notes.append(Note(decode(code.value or b""), decode(text)))
    is_compared = lib.twinbench_compare(bench, work, found, verdict) == OK
    return Timing(
        **times,
        ratio=Ratio(found.median, found.low, found.high) if is_compared else None,
        verdict=VERDICTS[verdict.value] if is_compared else None,
        notes=tuple(notes),
        error=error,
    )


class Result(Mapping[str, Timing]):
    """Each callable's Timing, by its name. It prints as twinbench's table."""

    def __init__(self, bench: Bench, names: list[str]) -> None:
        self._bench = bench
        self._lock = threading.Lock()  # one thread uses a bench at a time
        self._timings = {name: _read_timing(bench, work) for work, name in enumerate(names)}

    def __getitem__(self, name: str) -> Timing:
        return self._timings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._timings)

    def __len__(self) -> int:
        return len(self._timings)

    def __repr__(self) -> str:
        with self._lock:
            return decode(library().twinbench_report(self._bench)).rstrip("\n")

    def _repr_html_(self) -> str:
        with self._lock:
            return decode(library().twinbench_report_html(self._bench))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a result file, for `twinbench report` and `twinbench compare`."""
        if b"\0" in os.fsencode(path):
            raise ValueError(f"the path {path!r} has a null character")
        with self._lock:
            require(self._bench, library().twinbench_save(self._bench, os.fsencode(path)))
