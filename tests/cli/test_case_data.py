"""Structs, three-lane vectors, half, a type for each side, NULL and formulas."""

import re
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

    def test_a_declaration_with_other_fields_than_the_kernels_is_refused(self):
        for fields, saying in [
            ("char tag, real mass, short id[2], short last", None),
            ("uchar flag, char pad[3], real weight, ushort id[3]", None),
            ("real mass, char tag, char pad[3], short id[3]", "tag is at offset 0 in the kernel"),
            (
                "char tag, int mass, short id[3]",
                "mass (float, at offset 4), where the case has mass",
            ),
            ("char tag, real mass, int id[2]", "id (short, at offset 8), where the case has id"),
            ("layout(16, char tag(0), float mass(4), short id(8, 10))", "at offset 12), where"),
        ]:
            with self.subTest(fields):
                case = self.case(fields=fields)
                case.write_text(re.sub(r"fields\(tag.*", "ramp", case.read_text()))
                said = self.entry(case, status=2 if saying else 0)[1]
                self.assertIn(saying or "", said)

    def test_a_field_of_the_kernels_in_the_cases_padding_is_refused(self):
        for element, declared, passed in [
            ("struct { float3 at; float mass, energy; }", "P", "p"),
            ("struct { float3 at; float mass; struct { char c; } inner; }", "P", "p"),
            ("struct { float4 at; float mass; }", "P", "p"),
            ("float4", "float3", "p"),
            ("struct { float3 at; float mass, energy; }", "P", "value"),
        ]:
            with self.subTest(element=element, passed=passed):
                parameter = "global T *p" if passed == "p" else "T p"
                self.write("k.cl", f"typedef {element} T; kernel void k({parameter}) {{}}")
                case = self.write(
                    "k.ini",
                    "[types]\nP = float3 at, float mass\n[values]\nvalue = P (mass = 1)\n"
                    f"[buffers]\np = inout {declared}[32] ramp\n"
                    f"[opencl]\nfile = k.cl\ncall = k({passed})\n{LAUNCH}",
                )
                self.assertIn("where the case has padding", self.entry(case, status=2)[1])
                self.assertIn("has padding", self.twinbench("check", case, status=2).stderr)

    def test_a_port_may_take_three_lanes_as_four(self):
        self.write("k.c", "void k(float *p) { for (int i = 0; i < 32; i++) p[STEP * i] += 1; }")
        for element, declared, x, step, status in [
            ("float4", "float3", "x", 3, 0),
            ("struct { float4 at; float mass; }", "P", "at.x", 4, 0),
            ("struct { float4 at; float mass, energy; }", "P", "at.x", 4, 2),
        ]:
            with self.subTest(element):
                self.write(
                    "k.cl",
                    f"typedef {element} T;"
                    f"kernel void k(global T *p) {{ p[get_global_id(0)].{x} += 1; }}",
                )
                case = self.write(
                    "k.ini",
                    "[types]\nP = float3 at, float mass\n"
                    f"[buffers]\np = inout {declared}[32] ramp\n"
                    f"[opencl]\nfile = k.cl\ncall = k(p)\n{LAUNCH}"
                    f"[reference]\nfile = k.c\ncall = k(p)\nflags = -DSTEP={step}\n",
                )
                said = self.entry(case, status=status)[1]
                self.assertIn("has padding" if status else "is not compared", said)

    def test_any_order_keeps_the_kernels_structs_whole(self):
        self.write(
            "k.cl",
            """typedef struct { int key, value; } Pair;
            kernel void k(global Pair *p)
            { int i = get_global_id(0); p[KEY].key = i; p[VALUE].value = 100 + i; }""",
        )
        for declared in ("bytes[256]", "int[64]"):
            for key, status in (("31-i", 0), ("i", 1)):
                with self.subTest(declared=declared, key=key):
                    case = self.write(
                        "k.ini",
                        f"[buffers]\np = out {declared}\n[verify]\norder = any\n"
                        f"[opencl]\nfile = k.cl\ncall = k(p)\nflags = -DKEY=i -DVALUE=i\n{LAUNCH}"
                        f"[opencl:port]\nflags = -DKEY={key} -DVALUE=31-i\n",
                    )
                    self.entry(case, status=status)

    def test_an_output_of_another_length_in_the_reference_is_refused(self):
        self.write("k.cl", "kernel void k(global uchar *p) {}")
        self.write("k.c", "void k(unsigned char *p) {}")
        case = self.write(
            "k.ini",
            "[buffers]\np = inout uchar[sizeof(float3)] ramp\n"
            "[reference]\nfile = k.c\ncall = k(p)\n"
            f"[opencl]\nfile = k.cl\ncall = k(p)\n{LAUNCH}",
        )
        self.assertIn("16 values in opencl and 12 in the", self.entry(case, status=2)[1])

    def test_a_symbols_fields_are_checked_too(self):
        self.need_nvcc()
        self.write(
            "k.cu",
            "struct P { float a; int b; }; __constant__ P p;"
            "__global__ void k(float *y) { *y = p.a + p.b; }",
        )
        for fields, status in (("float a, int b", 0), ("int b, float a", 2)):
            case = self.write(
                "k.ini",
                f"[types]\nP = {fields}\n[values]\np = P (1, 2)\n[buffers]\ny = out float[1]\n"
                "[cuda]\nfile = k.cu\ncall = k(y)\nlaunch = <<<1, 1>>>\nsymbols = p\n",
            )
            done = self.twinbench("check", case, status=status)
            self.assertEqual("a is at offset 0 in the kernel" in done.stderr, status == 2)

    def test_a_fixed_layout_takes_stored_bytes_and_ignores_their_padding(self):
        stored = numpy.dtype([("tag", "i1"), ("mass", "f4"), ("id", "i2", 3)], align=True)
        items = numpy.frombuffer(bytearray(b"\x11" * 32 * 16), stored)
        items["mass"] = numpy.arange(32)
        items.tofile(self.folder / "x.bin")
        doubled = numpy.zeros(32, stored)
        doubled["tag"], doubled["id"], doubled["mass"] = 0x11, 0x1111, 2 * items["mass"]
        case = self.case(
            "[verify]\ny = file(y.bin)\n",
            "layout(16, char tag(0), float mass(4), short id(8, 10, 12))",
        )
        case.write_text(re.sub(r"fields\(tag.*", "file(x.bin)", case.read_text()))
        doubled.tofile(self.folder / "y.bin")
        self.assertEqual(self.entry(case)[0]["sides"][0]["matched"], "reference")
        doubled["id"][31, 2] = 0
        doubled.tofile(self.folder / "y.bin")
        self.assertIn("y.id[31].s2, 4369", self.entry(case, status=1)[1])

    def test_a_field_can_have_a_tolerance_of_its_own(self):
        off = self.other(fault="y[to].mass *= 1.001f")
        self.entry(self.case(off), status=1)
        entry, _ = self.entry(self.case(off + "[verify]\ntolerances = y.mass(1e-2, 0)\n"))
        self.assertIn("y.mass within rtol 0.01", entry["sides"][0]["verification"])
        self.entry(self.case(off + "[verify]\nrtol = 1\ntolerances = y.mass(1e-4, 0)\n"), status=1)
        case = self.case("[verify]\ntolerances = y.id(1, 1)\n")
        self.assert_refused_at(case, "tolerances", "unknown real-valued output 'y.id'")

    def test_saved_data_is_private(self):
        self.entry(self.case(), "--save-outputs", "saved", "--save-inputs", "saved")
        modes = {path.stat().st_mode & 0o777 for path in (self.folder / "saved").iterdir()}
        self.assertEqual(modes, {0o600})

    def test_bad_declarations_are_refused_at_their_line(self):
        for fields, saying in [
            ("char tag, Item mass", "contains itself"),
            ("char tag, flaot mass", "unknown type 'flaot'"),
            ("char tag, real tag", "the field 'tag' appears twice"),
            ("char tag, real mass[1 << 40]", "at most 32764 bytes"),
            ("layout(16, float mass(13))", "at offset 13 does not fit in 16 bytes"),
            ("layout(16, float mass)", "TYPE NAME(OFFSET, ...)"),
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


BFLOAT16_CASE = """
[types]
{types}
[values]
a = bfloat16 3
[buffers]
x = in bfloat16[32] {fill}
y = out bfloat16[32]
[opencl]
file = k.cl
call = k(a, x, y, {steps})
global = 32
[verify]
{verify}
"""


class BFloat16(PortTest):
    def case(self, fill="ramp", steps=0, verify="y = formula(3 * i)", types=""):
        self.write(
            "k.cl",
            """float widen(ushort bits) { return as_float((uint)bits << 16); }
            kernel void k(ushort a, global const ushort *x, global ushort *y, int steps)
            {
                int i = get_global_id(0);
                y[i] = (as_uint(widen(a) * widen(x[i])) >> 16) + (i == 20) * steps;
            }""",
        )
        case = BFLOAT16_CASE.format(fill=fill, steps=steps, verify=verify, types=types)
        return self.write("k.ini", case)

    def test_it_is_held_in_a_ushort_and_compared_as_a_real(self):
        self.assertIn("rtol 0.016", self.entry(self.case(steps=1))[0]["sides"][0]["verification"])
        self.assertIn("y[20], 62 (got) against 60", self.entry(self.case(steps=8), status=1)[1])

    def test_it_is_saved_and_read_as_its_bits(self):
        words = ["--save-inputs", "saved", "--save-outputs", "saved"]
        self.entry(self.case("random(1, 2)", verify=""), *words)
        bits = numpy.load(self.folder / "saved/k-input-x.npy")
        values = (bits.astype("uint32") << 16).view("float32")
        self.assertTrue(1 <= values.min() < values.max() < 2)
        self.entry(self.case("file(saved/k-input-x.npy)", verify=""), "--expect", "saved")
        numpy.save(self.folder / "x.npy", values)
        self.assert_refused_at(self.case("file(x.npy)"), "x = ", "needs its bits as uint16")

    def test_a_case_may_give_that_name_to_a_type_of_its_own(self):
        entry, _ = self.entry(self.case(types="bfloat16 = ushort", verify="y = zero"))
        self.assertIn("exactly", entry["sides"][0]["verification"])

    def test_cuda_takes_it_as_its_own_type(self):
        self.need_nvcc()
        case = self.case()
        self.write(
            "k.cu",
            """#include <cuda_bf16.h>
            __global__ void k(__nv_bfloat16 a, const __nv_bfloat16 *x, __nv_bfloat16 *y, int)
            { y[threadIdx.x] = float(a) * float(x[threadIdx.x]); }""",
        )
        cuda = "[cuda]\nfile = k.cu\ncall = k(a, x, y, 0)\nlaunch = <<<1, 32>>>\n"
        case.write_text(case.read_text() + cuda)
        self.assertNotIn("Warning", self.twinbench("check", case).stdout)
        self.entry(case, on=self.gpu_pair())
