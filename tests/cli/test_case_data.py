"""Structs, three-lane vectors, half, a type for each side, NULL and formulas."""

import shutil

import numpy
from harness import ROOT
from ports import PortTest

LAUNCH = "global = 32\nlocal = 8\n"
ITEM = "typedef struct { char tag; REAL mass; short id[3]; } Item;\n"
STRUCT_SOURCE = (
    ITEM
    + """
kernel void k(global const Item *x, global Item *y)
{
    int i = get_global_id(0), to = ORDER;
    y[to] = x[i];
    y[to].mass *= 2;
    FAULT;
}
"""
)
STRUCT_CASE = """
[types]
real = float
Item = {fields}
[buffers]
x = in Item[32] fields(tag = random(0, 2), mass = random(1, 2), id = formula(10 * i + lane))
y = out Item[32]
[opencl]
file = k.cl
flags = -DREAL=float -DORDER=i -DFAULT=
call = k(x, y)
global = 32
local = 8
"""


class Structs(PortTest):
    def case(self, more="", fields="char tag, real mass, short id[3]"):
        return self.port(STRUCT_SOURCE, STRUCT_CASE.format(fields=fields) + more)

    def other(self, real="float", order="i", fault=""):
        flags = f"-DREAL={real} -DORDER={order} '-DFAULT={fault}'"
        return f"[opencl:other]\ntypes = real={real}\nflags = {flags}\n"

    def saved(self, name):
        return numpy.load(self.folder / f"saved/k-{name}.npy")

    def test_fields_are_filled_saved_and_compared_across_layouts(self):
        for device in self.best_devices():
            api = device.split(":")[0]
            entry, _ = self.entry(
                self.case(self.other("double")),
                "--save-outputs",
                "saved",
                "--save-inputs",
                "saved",
                on=device,
            )
            self.assertIn(
                "y.tag, y.id exactly, y.mass within rtol 1e-05", entry["sides"][1]["verification"]
            )
            self.assertEqual(self.saved(f"{api}-other-y.mass").dtype, numpy.float64)
            self.assertEqual(
                self.saved(f"{api}-other-y.mass").tolist(),
                (2 * self.saved("input-x.mass")).tolist(),
            )
            self.assertEqual(self.saved(f"{api}-y.id")[2].tolist(), [20, 21, 22])
            self.assertIn(
                "as in k-",
                self.entry(self.folder / "k.ini", "--expect", "saved", on=device)[0]["sides"][1][
                    "verification"
                ],
            )

    def test_a_wrong_field_is_named(self):
        _, said = self.entry(self.case(self.other(fault="y[to].id[2] += i == 4")), status=1)
        self.assertIn("1 of 96 values of y.id differs; the first and worst is y.id[4].s2, 43", said)

    def test_a_field_that_is_not_finite_or_not_written_is_named(self):
        _, said = self.entry(self.case(self.other(fault="y[to].mass /= i")), status=1)
        self.assertIn("values of y.mass is not finite", said)
        case = self.case()
        self.write("k.cl", STRUCT_SOURCE.replace("y[to] = x[i];", "y[to].tag = 1; y[to].mass = 1;"))
        self.assertIn(
            "96 of the 96 values of y.id were never written", self.entry(case, status=1)[1]
        )

    def test_some_fields_alone_can_be_expected(self):
        entry, _ = self.entry(self.case("[verify]\ny = fields(id = formula(10 * i + lane))\n"))
        self.assertIn(
            "every value of y.id is as expected, exactly", entry["sides"][0]["verification"]
        )
        self.entry(self.case("[verify]\ny = fields(id = ramp)\n"), status=1)

    def test_any_order_keeps_each_elements_fields_together(self):
        free = "[verify]\norder = any\n"
        self.entry(self.case(self.other(order="31-i") + free))
        self.entry(
            self.case(self.other(order="31-i", fault="y[to].mass = 2 * x[to].mass") + free),
            status=1,
        )

    def test_a_declaration_of_another_size_than_the_kernels_is_refused(self):
        case = self.case(fields="real mass, short id[3], char tag")
        self.assertIn(
            "has 12 bytes as the case declares it, but the kernel's has 16",
            self.entry(case, status=2)[1],
        )

    def test_bad_declarations_are_refused_at_their_line(self):
        for fields, saying in [
            ("char tag, Item mass", "contains itself"),
            ("char tag, flaot mass", "unknown type 'flaot'"),
            ("char tag, real tag", "the field 'tag' appears twice"),
            ("char tag, real mass[1 << 40]", "at most 32764 bytes"),
        ]:
            with self.subTest(fields):
                self.assert_refused_at(self.case(fields=fields), "Item = ", saying)

    def test_the_example_is_laid_out_for_each_compiler(self):
        shutil.copytree(ROOT / "kernels/examples", self.folder, dirs_exist_ok=True)
        for device in self.best_devices():
            entry, _ = self.entry("particles.ini", "--set", "n=1000", on=device)
            self.assertIn("match those of the reference", entry["sides"][0]["verification"])
        self.need_nvcc()
        self.assertNotIn("Warning", self.twinbench("check", "particles.ini").stdout)


class Numbers(PortTest):
    def case(self, parameters, body, buffers, call, more=""):
        source = f"kernel void k({parameters}) {{ int i = get_global_id(0); {body} }}"
        return self.port(
            source, f"[buffers]\n{buffers}\n[opencl]\nfile = k.cl\ncall = k({call})\n{LAUNCH}{more}"
        )

    def test_half_has_its_own_tolerance_and_finite_check(self):
        def run(factor, status):
            case = self.case(
                "global half *x, global half *y",
                f"vstore_half(vload_half(i, x) * {factor}, i, y);",
                "x = in half[32] formula(i + 1)\ny = out half[32]",
                "x, y",
                "[verify]\ny = formula(i + 1)\n",
            )
            return self.entry(case, status=status)[1]

        self.assertIn("within rtol 0.004", run("1.002f", 0))
        self.assertIn("32 of 32 values of y differ", run("1.01f", 1))
        self.assertIn("are not finite; the first is y[6]", run("1e4f", 1))

    def test_three_lanes_are_padded_as_each_api_pads_them(self):
        case = self.case(
            "global float3 *x, float3 v",
            "x[i].x += v.x; x[i].y += v.y; x[i].z += v.z;",
            "x = inout float3[32] ramp",
            "x, float3(1, 2, 3)",
            "[verify]\nx = formula(3 * i + 2 * lane + 1)\n",
        )
        for device in self.best_devices():
            self.assertIn("every value of x is as expected", self.entry(case, on=device)[1])

    def test_three_lanes_that_a_kernel_reads_unpadded_are_warned_of(self):
        case = self.case("global float *x", "x[3 * i] += 1;", "x = inout float3[32] ramp", "x")
        self.assertIn(
            "the elements of x have 16 bytes, but the kernel's have 4", self.entry(case)[1]
        )

    def test_null_is_a_null_pointer(self):
        case = self.case(
            "global int *x, global int *y",
            "y[i] = x ? 1 : i;",
            "y = out int[32]",
            "NULL, y",
            "[verify]\ny = ramp\n",
        )
        for device in self.best_devices():
            self.assertIn("as expected", self.entry(case, on=device)[1])

    def test_a_formula_that_fails_at_some_element_says_which(self):
        case = self.case(
            "global int *y", "y[i]++;", "y = inout int[32] formula(100 / (i - 7))", "y"
        )
        self.assertRegex(self.entry(case, status=2)[1], r"k.ini:2: y: .*zero.* 7")
