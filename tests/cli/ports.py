"""What the tests of sequences, variants, references and data share: a port in both APIs."""

import re

from harness import CommandTest

QUICK = ["--samples", "2"]


def as_cuda(source):
    """OpenCL C, as far as these tests use it, in CUDA's words."""
    source = re.sub(r"\bkernel void", "__global__ void", source.replace("global ", ""))
    return source.replace("get_global_id(0)", "(blockIdx.x * blockDim.x + threadIdx.x)")


class PortTest(CommandTest):
    def port(self, source, case):
        """Writes k.cl, its twin k.cu, and k.ini, whose [opencl...] sections are CUDA's too."""
        self.write("k.cl", source)
        self.write("k.cu", as_cuda(source))
        sections = re.findall(r"^\[opencl[^\n]*\n(?:[^\[\n][^\n]*\n|\n)*", case, re.M)
        twin = "".join(sections).replace("[opencl", "[cuda").replace("k.cl", "k.cu")
        twin = re.sub(
            r"^global = (.*)\nlocal = (.*)", r"launch = <<<(\1) / \2, \2>>>", twin, flags=re.M
        )
        return self.write("k.ini", case + twin)

    def entry(self, case, *words, on=None, status=0):
        """The run's first case, and its output."""
        on = on or self.cpu()
        result, said = self.measure("run", case, "--on", on, *QUICK, *words, status=status)
        return result["cases"][0], said

    def assert_refused_at(self, case, at, saying):
        """Exit 2, with the file, the first line that holds `at`, and the cause."""
        lines = case.read_text().splitlines()
        line = next(number for number, text in enumerate(lines, 1) if at in text)
        said = self.twinbench("check", case, status=2).stderr
        self.assertIn(f"{case.name}:{line}: ", said)
        self.assertIn(saying, said)
