"""Runs a small OpenCL program on a CPU, and prints what it received. usage: mutant_host.py FILE

The file is a Subject of mutant_subjects.py, as JSON. The output is JSON too: for each name that
the steps read, its values.
"""

import json
import sys

sys.path.insert(0, f"{sys.path[0]}/../cli")
from opencl_script import Buffer, Program, finish  # noqa: E402


def run(subject: dict) -> dict[str, list]:
    program = Program(subject["source"], subject["flags"])
    buffers = {name: Buffer(code, [0] * n) for name, (code, n) in subject["buffers"].items()}
    received: dict[str, list] = {}
    for call, name, *rest in subject["steps"]:
        if call == "write":
            buffers[name].write(rest[0])
        elif call == "fill":
            buffers[name].fill(rest[0])
        elif call == "launch":
            items, *arguments = (buffers.get(word, word) for word in rest)
            program.launch(name, items, *arguments, group=subject["group"])
        elif call == "read":
            label, first, count = rest
            received.setdefault(label, []).extend(buffers[name].read(first, count)[:count])
        else:
            finish()
    return received


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        print(json.dumps(run(json.load(file))))
