"""twinbench's clocks and verdicts, for callables of PyTorch, Triton, CuPy and PyOpenCL.

result = twinbench.compare({"old": f, "new": g})
print(result)
"""

from ._compare import compare
from ._library import decode as _decode
from ._library import library as _load
from ._result import Error, Note, Ratio, Result, Time, Timing

__all__ = ["Error", "Note", "Ratio", "Result", "Time", "Timing", "compare"]
__version__ = _decode(_load().twinbench_version())

Error.__module__ = __name__  # as a traceback names it
