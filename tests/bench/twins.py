"""Case files for the kernels of twins.cu and twins.cl, on whatever devices there are."""

from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
GROUP = 256
FLOATS = "x = in float[n] random(1, 2)\ny = out float[n]"


@dataclass
class Twins:
    """CUDA against OpenCL on a GPU. On a CPU, OpenCL against a variant of itself."""

    buffers: str = FLOATS
    call: str = "scale(x, y)"  # empty for a sequence, whose steps have their own
    second_call: str = ""  # the same call, if empty
    second_group: str = "group"
    more: str = ""  # further sections

    def write(self, path: Path, on_gpu: bool) -> Path:
        opencl = f'file = "{HERE}/twins.cl"\nglobal = n'
        if on_gpu:
            first = f'[cuda]\nfile = "{HERE}/twins.cu"\nlaunch = <<<n / group, group>>>'
        else:
            first = f"[opencl]\n{opencl}\nlocal = group"
        sections = [
            f"[values]\nn = int 4096\ngroup = int {GROUP}\nturns = int 1",
            f"[buffers]\n{self.buffers}",
            first,
            self.call and f"call = {self.call}",
            f"{'[opencl]' if on_gpu else '[opencl:twin]'}\n{opencl}",
            f"local = {self.second_group}",
            self.call and f"call = {self.second_call or self.call}",
            self.more,
        ]
        path.write_text("\n".join(sections))
        return path
