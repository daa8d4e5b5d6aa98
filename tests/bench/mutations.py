"""The faults that are planted in a subject, and the rewrites that do it no harm."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mutant_subjects import GROUP, SUBJECTS, Subject


@dataclass(frozen=True)
class Change:
    kind: str
    what: str
    program: Subject
    causes: tuple[str, ...] = ()  # those that `diff` may rightly give; none for a rewrite
    kernels: tuple[str, ...] = ()  # it must name one, if there are any


STRUCTURAL = re.compile(r"\s*(kernel|typedef|local|int|for|if|barrier)\b")
REAL = r"\b\d+\.\d+"
# A kind of fault, its pattern, and what replaces a match that is outside an index.
KERNEL_FAULTS = [
    ("operator", r" \+ ", " - "),
    ("operator", r" - ", " + "),
    ("operator", r" \* ", " + "),
    ("operator", r" / ", " * "),
    ("operator", r" \+= ", " = "),
    ("operator", r"\bsin\b", "cos"),
    ("operator", r"\bcos\b", "sin"),
    ("operator", r"\bfmax\b", "fmin"),
    ("operator", r"\br?sqrt\b", "cbrt"),
    ("constant", REAL, lambda found: f"{float(found[0]) * 1.01 or 0.01:.9f}"),
    ("constant", r"\b(\d+)u\b", lambda found: f"{int(found[1]) + 1}u"),
]
# These take a whole statement.
STORE = r"^(\s*\w+\[([ieowg])\][.\w]* = )(.*);"
STORE_FAULTS = [
    ("one item", r"\1(\3) * (get_global_id(0) == 7 ? 2 : 1);"),
    ("one item", r"if (get_global_id(0) != get_global_size(0) - 1) \g<0>"),
]
LOOP = r"(for \(int \w = )0"
LOAD = r"\b(\w+)\[(\w)\]"


def line_faults(line: str) -> Iterator[tuple[str, str]]:
    """Each kind of fault that fits the line, with the line that it gives."""
    if re.search(LOOP, line):
        yield "loop", re.sub(LOOP, r"\g<1>1", line)
    if STRUCTURAL.match(line):
        return
    for kind, pattern, new in KERNEL_FAULTS:
        for found in re.finditer(pattern, line):
            before, after = line[: found.start()], line[found.end() :]
            if before.count("[") == before.count("]"):
                yield kind, before + (new(found) if callable(new) else new) + after
    if re.match(STORE, line):
        for kind, new in STORE_FAULTS:
            yield kind, re.sub(STORE, new, line)


def kernel_faults(subject: Subject) -> Iterator[Change]:
    lines, kernel, constant = subject.source.split("\n"), "", []
    for number, line in enumerate(lines):
        if found := re.match(r"kernel void (\w+)", line):
            kernel, constant = found[1], re.findall(r"const \w+ \*(\w+)", line)
        loads = [load for load in re.finditer(LOAD, line) if load[1] in constant]
        moved = [("index", f"{line[: at.end(2)]} ^ 1{line[at.end(2) :]}") for at in loads]
        for kind, new in [*line_faults(line), *moved]:
            source = "\n".join([*lines[:number], new, *lines[number + 1 :]])
            program = replace(subject, source=source)
            yield Change(
                kind, f"{kernel}: {' '.join(new.split())}", program, ("kernel",), (kernel,)
            )
        if "REST" in line:
            program = replace(subject, flags="-DREST=0.667f")
            yield Change("constant", f"{kernel}: {program.flags}", program, ("kernel",), (kernel,))


def twins(subject: Subject, name: object) -> list[str]:
    """The other buffers of the same type and length."""
    shape = subject.buffers.get(name)
    return [other for other, its in subject.buffers.items() if its == shape and other != name]


def launch_faults(subject: Subject, step: tuple) -> Iterator[tuple[str, str, list, tuple]]:
    _, kernel, items, *arguments = step
    yield "launches", "is left out", [], ("unpaired", "order")
    yield "launches", "is made twice", [step, step], ("unpaired", "order")
    if items > GROUP:
        short = ("launch", kernel, items - GROUP, *arguments)
        yield "launch size", "lacks its last group", [short], ("kernel", "argument")
    for place, old in enumerate(arguments, 3):
        if isinstance(old, str):  # a buffer that the launch does not have, or it might race
            others = [name for name in twins(subject, old) if name not in arguments][:1]
        else:
            others = [old * 1.01, -old] if isinstance(old, float) else [max(old // 2, 1)]
        for new in others:
            changed = (*step[:place], new, *step[place + 1 :])
            yield "argument", f"is given {new} for {old}", [changed], ("argument",)


def transfer_faults(subject: Subject, step: tuple) -> Iterator[tuple[str, str, list, tuple]]:
    call, name, given, *rest = step
    if call == "read":
        for other in twins(subject, name):
            yield "download", f"reads {other}", [(call, other, given, *rest)], ("download",)
        return
    yield "upload", "is left out", [], ("transfer",)
    if call == "fill":
        yield "upload", "has another value", [(call, name, given * 2)], ("transfer",)
        return
    for what, values in (
        ("is one value short", given[:-1]),
        ("is half as long", given[: len(given) // 2]),
        ("starts at the second value", given[1:]),
        ("has one wrong value", [*given[:9], given[9] * 2, *given[10:]]),
    ):
        yield "upload", what, [(call, name, values)], ("transfer",)


def host_faults(subject: Subject) -> Iterator[Change]:
    steps = subject.steps
    for at, step in enumerate(steps):
        call, name = step[:2]
        title, kernels = f"step {at + 1}, {call} {name},", (name,) if call == "launch" else ()
        faults = launch_faults if call == "launch" else transfer_faults
        for kind, what, new, causes in faults(subject, step):
            program = replace(subject, steps=[*steps[:at], *new, *steps[at + 1 :]])
            yield Change(kind, f"{title} {what}", program, causes, kernels)
        if call == "launch" and (after := steps[at + 1])[0] == "launch" and after[1] != name:
            program = replace(subject, steps=[*steps[:at], after, step, *steps[at + 2 :]])
            what = f"{title} follows the next"
            yield Change("order", what, program, ("order",), (name, after[1]))


def host_rewrites(subject: Subject) -> Iterator[tuple[str, Subject]]:
    steps = subject.steps
    halves = [
        [(*step[:3], first, step[4] // 2) for first in (0, step[4] // 2)]
        if step[0] == "read"
        else [step]
        for step in steps
    ]
    first = next(at for at, step in enumerate(steps) if step[0] == "launch")
    last = max(at for at, step in enumerate(steps) if step[0] == "launch") + 1
    for what, new in (
        ("downloads in halves", [part for parts in halves for part in parts]),
        ("a wait after each call", [part for step in steps for part in (step, ("wait", ""))]),
        ("transfers reversed", steps[:first][::-1] + steps[first:last] + steps[last:][::-1]),
        ("uploads made twice", steps[:first] + steps),
    ):
        yield what, replace(subject, steps=new)
    yield "buffers reversed", replace(subject, buffers=dict(reversed(subject.buffers.items())))
    source = re.sub(r"(kernel void \w+)", r"\1_port", subject.source)
    renamed = [(s[0], f"{s[1]}_port", *s[2:]) if s[0] == "launch" else s for s in steps]
    yield "other names", replace(subject, source=source, steps=renamed)


def rewrites(subject: Subject) -> Iterator[Change]:
    together = subject
    for old, new in subject.rewrites:
        if old not in together.source:
            raise SystemExit(f"a rewrite finds no '{old}'")
        together = replace(together, source=together.source.replace(old, new))
        alone = replace(subject, source=subject.source.replace(old, new))
        yield Change("arithmetic", " ".join(new.split()), alone)
    yield Change("arithmetic", "every rewrite at once", together)
    for what, program in (("no contraction", subject), ("every rewrite, unfused", together)):
        unfused = "#pragma OPENCL FP_CONTRACT OFF" + program.source
        yield Change("compiler", what, replace(program, source=unfused))
    flags = f"{subject.flags} -cl-unsafe-math-optimizations"
    yield Change("compiler", flags.strip(), replace(subject, flags=flags))
    for what, program in host_rewrites(together):
        yield Change("arithmetic and host", f"every rewrite, and {what}", program)


def every_change() -> dict[str, Change]:
    """Each different program once, by a name such as heat-17."""
    named = {}
    for name, subject in SUBJECTS.items():
        changes = [*rewrites(subject), *kernel_faults(subject), *host_faults(subject)]
        seen = [subject]
        for change in changes:
            if change.program not in seen:
                named[f"{name}-{len(seen)}"] = change
                seen.append(change.program)
    return named
