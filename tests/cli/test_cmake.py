"""Which requests find_package(twinbench) answers. .ci/library.sh builds a program with it."""

import shutil

from harness import BUILD, CommandTest

PROJECT = """cmake_minimum_required(VERSION 3.19)
project(asking NONE)
foreach(request IN LISTS REQUESTS)
  separate_arguments(words UNIX_COMMAND "${request}")
  find_package(twinbench ${words} QUIET NO_DEFAULT_PATH PATHS "${PREFIX}")
  message("${request}: ${twinbench_FOUND}")
endforeach()
get_target_property(library twinbench::twinbench IMPORTED_LOCATION)
get_target_property(headers twinbench::twinbench INTERFACE_INCLUDE_DIRECTORIES)
message("${library}\\n${headers}")
"""


class FindPackage(CommandTest):
    def ask(self, prefix, *requests):
        self.need(shutil.which("cmake"), "tools", "cmake")
        self.write("CMakeLists.txt", PROJECT)
        words = ["-B", "out", f"-DPREFIX={prefix}", f"-DREQUESTS={';'.join(requests)}"]
        return self.twinbench(*words, program="cmake").stderr.splitlines()

    def test_a_release_serves_earlier_requests_of_its_major_number(self):
        release = self.twinbench("--version").stdout.split()[1]
        major, minor, _ = map(int, release.split("."))
        served = ["", f"{major}.0", release, f"{release} EXACT", "0...<99", f"0...{release}"]
        refused = [
            f"{major}.{minor + 1}",
            f"{major + 1}",
            "0.1 EXACT",
            f"0...<{release}",
            "0...0.1",
        ]
        expected = [f"{each}: {int(each in served)}" for each in served + refused]
        self.assertEqual(self.ask(BUILD, *served, *refused)[:-2], expected)

    def test_paths_follow_a_moved_prefix_that_is_reached_through_a_link(self):
        prefix = self.folder.resolve() / "a root/usr"
        shutil.copytree(BUILD / "lib/cmake", prefix / "lib/cmake")
        (prefix.parent / "lib").symlink_to("usr/lib")
        self.assertEqual(
            self.ask(prefix.parent, "REQUIRED")[1:],
            [f"{prefix}/lib/libtwinbench.so.1", f"{prefix}/include"],
        )
