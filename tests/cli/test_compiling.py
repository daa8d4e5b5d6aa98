"""Compiling a user's files: the cache, warnings, flags, and what identifies the code."""

import contextlib
import os
import re
import shutil
import subprocess
import time
from unittest import mock

from harness import PROGRAM, ROOT, CommandTest, working_tool
from synthetic import ReportTest, case, result, side, target

QUICK = ["--samples", "4"]
BUFFERS = """[buffers]
x = in float[64] ramp
y = out float[64]
"""
SECTIONS = {
    "cuda": "[cuda]\nfile = k.cu\ncall = k(x, y)\nlaunch = <<<1, 64>>>\n",
    "opencl": "[opencl]\nfile = k.cl\ncall = k(x, y)\nglobal = 64\nlocal = 64\n",
}
HEADS = {
    "cuda": "__global__ void k(const float *x, float *y) { int i = threadIdx.x;",
    "opencl": "kernel void k(global const float *x, global float *y) { int i = get_global_id(0);",
}
UNSET = "float s; y[i] = s * x[i];"


class CompilingTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.env = {}

    def case(self, api, body, before="", after="", flags=""):
        """The body is on the line after `before` and the kernel's head."""
        self.write(
            "k.cu" if api == "cuda" else "k.cl", f"{before}{HEADS[api]}\n{body}\n}}\n{after}"
        )
        self.write("case.ini", BUFFERS + SECTIONS[api] + (flags and f"flags = {flags}\n"))

    def check(self, status=0):
        done = self.twinbench("check", "case.ini", status=status, env=self.env)
        return " ".join((done.stdout + done.stderr).split())


class Nvcc(CompilingTest):
    def setUp(self):
        super().setUp()
        real = self.real_nvcc()
        script = f'#!/bin/sh\n[ "$REFUSE" ] && echo started && exit 1\nexec "{real}" "$@"\n'
        self.nvcc = self.write("nvcc", script)
        self.nvcc.chmod(0o755)
        self.env = {"TWINBENCH_NVCC": str(self.nvcc), "XDG_CACHE_HOME": str(self.folder / "cache")}

    def assert_cached(self):
        with mock.patch.dict(self.env, REFUSE="1"):
            return self.check()

    def assert_compiles(self, **env):
        """nvcc is started. It is made to fail at once, which leaves the cache as it was."""
        with mock.patch.dict(self.env, REFUSE="1", **env):
            self.assertIn("does not compile: started", self.check(status=2))

    def test_only_a_change_starts_the_compiler_again(self):
        before = '#include <sub/scale.h>\n#if __has_include("extra.h")\n#endif\n'
        source = {"body": "y[i] = SCALE * x[i];", "before": before, "flags": '-Ia -Ib -I "c d"'}
        self.case("cuda", **source)
        self.write("b/other.h", "")
        self.write("c d/sub/scale.h", "#define SCALE 2\n")
        self.assertNotIn("Warning", self.check())
        self.assert_cached()
        for name in ("k.cu", "c d/sub/scale.h", "a/math.h", "b/math.h", "b/sub/scale.h", "extra.h"):
            with self.subTest(name):
                path = self.folder / name
                old = path.read_text() if path.exists() else None
                self.write(name, (old or "").replace("2", "3").replace("*", "+"))
                self.assert_compiles()
                if old:
                    path.write_text(old)
                else:
                    path.unlink()
                    with contextlib.suppress(OSError):
                        path.parent.rmdir()
                self.assert_cached()
        self.assert_compiles(NVCC_APPEND_FLAGS="-DX")
        self.assert_compiles(CPATH="b")
        self.case("cuda", **{**source, "flags": source["flags"] + " -DX"})
        self.assert_compiles()
        self.case("cuda", **source)
        self.assert_cached()
        os.utime(self.nvcc, (1, 1))
        self.assert_compiles()

    def test_a_relative_temporary_folder_is_not_looked_for_beside_the_case(self):
        self.case("cuda", "y[i] = x[i];")
        (self.folder / "other/tmp").mkdir(parents=True)
        words = ("-C", "other", "TMPDIR=tmp", PROGRAM, "check", "../case.ini")
        self.twinbench(*words, program="env", env=self.env)

    def test_a_damaged_entry_is_rebuilt(self):
        self.case("cuda", "y[i] = x[i];", flags="-Werror")
        self.check()
        (entry,) = (self.folder / "cache/twinbench/nvcc").iterdir()
        whole = entry.read_bytes()
        for damaged in (b"", whole[:-100], whole.replace(b".entry", b".entrz")):
            entry.write_bytes(damaged)
            self.assert_compiles()
        self.check()
        self.assert_cached()

    def test_a_file_that_is_edited_during_the_build_is_not_cached(self):
        self.case("cuda", "y[i] = x[i];")
        script = self.nvcc.read_text().replace("exec ", "")
        self.nvcc.write_text(script + "echo >>k.cu\n")
        self.check()
        self.assert_compiles()

    def test_warnings_about_device_code_are_shown_and_kept(self):
        host = 'int main() { puts("{"); int unset; return unset; }\n'
        self.case("cuda", f"int unused; {UNSET}", "#include <stdio.h>\n", host)
        for said in (self.check(), self.assert_cached()):
            self.assertIn('k.cu:3: variable "s" is used before its value is set', said)
            self.assertEqual(said.count("Warning"), 1, said)
        self.case("cuda", UNSET, flags="-Werror")
        self.assertIn("k.cu(2): error", self.check(status=2))

    def test_device_code_is_what_the_kernel_uses_or_is_marked_as_such(self):
        self.write("h.h", "#define BOTH __host__ __device__\nBOTH int f() { int a; return a; }\n")
        before = (
            '#include "h.h"\nstruct V { int n; };\n'
            "__device__ int operator-(V v) { int b; return b; }\n"
            'int host() {\nputs("}"); int c;\nreturn c; }\n'
        )
        self.case("cuda", "y[i] = f() + -V{1};", "#include <stdio.h>\n" + before)
        self.assertEqual(re.findall(r'variable "(\w)" is used before', self.check()), ["a", "b"])

    def test_a_variable_that_could_keep_a_result_is_warned_of(self):
        variables = "__device__ float kept[64], kept2; __device__ const float TABLE[] = {1, 2, 3};"
        self.case("cuda", "y[i] = kept[i] ? kept[i] : kept[i] = TABLE[i % 3];", variables)
        self.assertEqual(re.findall(r"uses the variable (\w+)", self.check()), ["kept"])

    def test_a_second_run_on_a_gpu_says_that_it_was_cached(self):
        self.gpu_pair()
        self.case("cuda", "y[i] = x[i];")
        for cached in (None, True):
            result, _ = self.measure("run", "case.ini", "--on", "cuda", *QUICK, env=self.env)
            self.assertEqual(result["cases"][0]["sides"][0].get("cached"), cached)


class OpenCL(CompilingTest):
    def run_on(self, device, *words, status=0):
        words = ["case.ini", "--on", device, *QUICK, *words]
        result, said = self.measure("run", *words, status=status, env=self.env)
        return result["cases"][0]["sides"][0], said

    def opencl_devices(self):
        names = [name for name in self.every_device() if name.startswith("opencl")]
        self.need(names, "opencl", "OpenCL device")
        return names

    def test_warnings_are_shown_with_their_lines_even_from_the_cache(self):
        body = f"int one = 1.5f;\n{UNSET} y[i] = one * x[i];"
        self.case("opencl", body, flags='"-DUNUSED=(1 + 2)"')
        for device in self.opencl_devices() * 2:
            side, said = self.run_on(device)
            warnings = " ".join(note for note in side["notes"] if "compiler" in note)
            self.assertRegex(warnings, r"k\.cl:2: implicit conversion")
            self.assertRegex(warnings, r"k\.cl:3: variable 's' is uninitialized")
            self.assertNotIn("generated", said)

    def test_werror_refuses_only_what_has_a_warning(self):
        for device in self.opencl_devices():
            self.case("opencl", UNSET, flags="-Werror")
            self.assertRegex(self.run_on(device, status=2)[1], r"k\.cl:2:.*uninitialized")
            self.case("opencl", "y[i] = sqrt((float16)x[i]).s0;", flags="-Werror")
            self.assertNotIn("Warning from", self.run_on(device)[1])

    def test_a_macro_may_hold_spaces_and_quotes(self):
        flags = """"-DW=(1 + 2)" -D "TIMES(a, b)=a * b" "-DC=' '" -D ONE"""
        self.case(
            "opencl", "y[i] = TIMES(W, C) + ONE;", flags=f"{flags}\n[verify]\ny = constant(97)"
        )
        for device in self.opencl_devices():
            self.assertEqual(self.run_on(device)[0]["status"], "ok")

    def test_a_header_in_the_working_folder_is_used_only_if_the_case_has_none_of_that_name(self):
        for name, value in {"case/a": 1, "case/inc/b": 10, "a": 2, "b": 20, "c": 100}.items():
            self.write(f"{name}.h", f"#define {name[-1].upper()} {value}\n")
        includes = '#include "a.h"\n#include <b.h>\n#include "c.h"\n'
        self.case(
            "opencl", "y[i] = A + B + C;", includes, flags="-Iinc\n[verify]\ny = constant(111)"
        )
        for name in "case.ini", "k.cl":
            (self.folder / name).rename(self.folder / "case" / name)
        for device in self.opencl_devices():
            self.twinbench("run", "case/case.ini", "--on", device, *QUICK)
        (self.folder / "relative").mkdir()
        for name in "POCL_CACHE_DIR", "XDG_CACHE_HOME", "TMPDIR":
            env = {name: "relative", "HOME": str(self.folder)}
            self.twinbench("run", "case/case.ini", "--on", self.cpu(), *QUICK, env=env)
        self.assertEqual(list(self.folder.glob("case/relative")), [])

    def test_the_working_folder_may_have_been_deleted(self):
        self.write("a.h", "#define A 1\n")
        self.case("opencl", "y[i] = A;", '#include "a.h"\n', flags="-w\n[verify]\ny = constant(1)")
        script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"'
        words = (PROGRAM, "run", self.folder / "case.ini", "--on", self.cpu(), *QUICK)
        self.twinbench("-c", script, "sh", *words, program="sh")

    def test_an_unknown_flag_is_named(self):
        self.case("opencl", "y[i] = x[i];", flags="-DA -cl-no-such=32 -w")
        for device in self.opencl_devices():
            said = self.run_on(device, status=2)[1]
            self.assertIn("-cl-no-such=32", said)
            self.assertNotIn("-DA", said)

    def test_a_missing_extension_is_the_devices_limit_and_a_typo_is_not(self):
        cpu, pragma = self.cpu(), "#pragma OPENCL EXTENSION cl_nobody_sums : enable\n"
        self.case("opencl", "y[i] = sum(x);", pragma)
        self.assertIn("the device lacks cl_nobody_sums", self.run_on(cpu, status=3)[1])
        self.case("opencl", "y[i] = typo;", f"#ifdef cl_nobody_sums\n{pragma}#endif\n")
        self.assertIn("does not compile", self.run_on(cpu, status=2)[1])

    def test_compiling_at_the_first_launch_is_no_timeout(self):
        """PoCL links each kernel with `ld`, which is made to outlast the limit."""
        cpu, linker = self.cpu(), shutil.which("ld")
        self.need(linker, "tools", "ld")
        self.case("opencl", f"y[i] = x[i] + {time.time_ns()};")
        script = f'#!/bin/sh\nmkdir "{self.folder}/linked" 2>&- && sleep 3\nexec {linker} "$@"\n'
        self.write("bin/ld", script).chmod(0o755)
        self.env = {"COMPILER_PATH": str(self.folder / "bin")}
        self.assertEqual(self.run_on(cpu, "--timeout", 2)[0]["status"], "ok")
        if not (self.folder / "linked").exists():
            self.skipTest("this driver does not run ld")


class InlinePtx(CommandTest):
    """PoCL never compiles what our OpenCL kernels do on NVIDIA, so clang stands in for that."""

    def compiled(self, *command):
        done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_our_kernels_for_nvidia_assemble(self):
        nvcc, clang = self.real_nvcc(), working_tool("clang")
        self.need(clang, "tools", "clang")
        flags = ["-target", "nvptx64-nvidia-nvcl", "-O2", "-DHAS_TIMER", "-Dasm=__asm__"]
        files = [path for path in ROOT.glob("kernels/*.cl") if "asm volatile" in path.read_text()]
        self.assertIn(ROOT / "kernels/harness.cl", files)
        for path in files:
            with self.subTest(path.name):
                ptx = self.compiled(clang, *flags, "-march=sm_75", "-S", "-o", "-", path)
                # The driver would supply get_global_id and its like.
                self.write(
                    "k.ptx", re.sub(r"^\.func (?=[^{;]*;)", ".extern .func ", ptx, flags=re.M)
                )
                self.compiled(nvcc, "-arch=sm_75", "-cubin", "-rdc=true", "k.ptx")


class Identity(CompilingTest):
    def test_code_is_known_by_its_headers_and_flags_but_not_by_their_place(self):
        def code(device, folder, scale, flags=""):
            self.write(f"{folder}/scale.h", f"#define SCALE {scale}\n")
            body, include = "y[i] = SCALE * x[i];", '#include "scale.h"\n'
            self.case(device.split(":")[0], body, include, flags=f"-I{folder} {flags}")
            result, _ = self.measure("run", "case.ini", "--on", device, *QUICK)
            return result["cases"][0]["sides"][0]["code"]

        for device in self.best_devices():
            first = code(device, "a", 2)
            self.assertEqual(code(device, "b", 2), first)
            self.assertNotEqual(code(device, "a", 3), first)
            self.assertNotEqual(code(device, "a", 2, "-DOTHER"), first)


class OlderIdentity(ReportTest):
    def test_code_with_no_second_checksum_is_matched_on_the_first(self):
        source = "k(x) " + "1" * 16
        new = f"{source}+{'2' * 16}"
        for old, changed in [(source, False), (f"{source}+{'3' * 16}", True)]:
            sides = [side("cuda:0", code=old), side("cuda:1", code=new)]
            files = self.save(
                *(result(case(one), targets=[target(one["target"])]) for one in sides)
            )
            said = " ".join(self.twinbench("report", *files).stdout.split())
            self.assertEqual("different kernels" in said, changed, said)
