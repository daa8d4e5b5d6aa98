"""The `twinbench` command, which replaces this process with the program."""

import os
import signal
import sys
from pathlib import Path

from ._library import PREFIX


def main() -> None:
    # Python ignores these signals, and may set LC_CTYPE. A recorded program must inherit neither.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
        os.environ.pop("LC_CTYPE", None)
    program = PREFIX / "bin" / "twinbench"
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
