"""Values in a case file reach the result as they were written."""

from harness import CommandTest

KERNEL = "kernel void k(global int *y) { y[get_global_id(0)] = get_work_dim(); }\n"
CASE = """
[values]
{values}
[buffers]
y = out int[4]
[opencl]
file = k.cl
call = k(y)
{launch}
[verify]
y = constant({dimensions})
"""


class CaseValues(CommandTest):
    def run_case(self, values="", launch="global = 4", dimensions=1):
        self.write("k.cl", KERNEL)
        self.write("case.ini", CASE.format(values=values, launch=launch, dimensions=dimensions))
        result, _ = self.measure("run", "case.ini", "--on", self.cpu(), "--samples", 2)
        return result["cases"][0]

    def test_an_x_separates_lanes_only_between_decimal_numbers(self):
        lanes = {
            "uint2 0x10": "16x16",
            "int2 -0x1e": "-30x-30",
            "uint2 0x10-1": "15x15",
            "uint2(x)": "5x5",
            "uint2 x-1": "4x4",
            "uint2 (x, 0x10)": "5x16",
            "uint2 10x0": "10x0",
            "int2 0x-1": "0x-1",
            "float2 0x1.5": "0x1.5",
            "uint4 0x1x2x3": "0x1x2x3",
        }
        lines = [f"v{i} = {text}" for i, text in enumerate(lanes)]
        params = self.run_case("\n".join(["x = int 5", *lines]))["params"]
        self.assertEqual({text: params[f"v{i}"] for i, text in enumerate(lanes)}, lanes)

    def test_an_expression_may_fill_the_file(self):
        self.assertEqual(self.run_case("n = int " + "1+" * 400_000 + "1")["params"]["n"], 400_001)

    def test_a_launch_has_the_dimensions_that_were_written(self):
        for launch, dimensions, shown in [
            ("global = 4,1", 2, "global 4,1 local auto"),
            ("local = 2,1,1\nglobal = 4", 3, "global 4,1,1 local 2,1,1"),
        ]:
            [side] = self.run_case(launch=launch, dimensions=dimensions)["sides"]
            self.assertEqual((side["launch"], side["items"]), (shown, "4"))
