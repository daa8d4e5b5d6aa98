"""Completion, in the real shells. Each must pass the same tests."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import test_install
from harness import BUILD

BASH = r"""
. "$0"; COMP_WORDS=(twinbench "$@"); COMP_CWORD=$#; _twinbench; printf '%s\n' "${COMPREPLY[@]}"
"""
# Only the line editor completes. This starts it on the line, and has it insert every match.
ZSH = r"""
fpath=($PWD/.functions $fpath)
autoload -U compinit && compinit -u -d $PWD/.dump
zstyle ':completion:*' verbose no
insert_all() { _main_complete; compstate[insert]=all; compstate[list]= }
zle -C insert-all complete-word insert_all
zle-line-init() { BUFFER=$line CURSOR=$#line; zle insert-all; zle accept-line }
zle -N zle-line-init
line="twinbench ${(j: :)${(q)@[1,-2]}} $@[-1]"
_command_line() { unset 'compstate[vared]'; _normal }
compdef _command_line -vared-
vared -c completed
[[ $completed == $line ]] || print -rl -- ${(Q)${(z)completed}[$#+1,-1]} >.offers
"""
FISH = """
source $argv[1]
complete --do-complete "twinbench $(string join ' ' -- (string escape -- $argv[2..-2])) $argv[-1]"
"""


class EveryShell:
    def offers(self, *words):
        return sorted(offer.rstrip("/") for offer in self.complete(*words) if offer)

    def test_commands_options_and_their_values(self):
        self.assertEqual(self.offers("repo"), ["report"])
        self.assertEqual(self.offers("help", "repo"), ["report"])
        self.assertEqual(self.offers("--v"), ["--version"])
        self.assertEqual(self.offers("run", "ff"), ["fft"])
        self.assertEqual(self.offers("run", "--on", "op"), ["opencl"])
        self.assertEqual(self.offers("report", "--format", "m"), ["markdown"])
        for name, expected in self.options_by_command().items():
            offered = {offer.rstrip("=") for offer in self.offers(name, "--")}
            self.assertEqual(offered, {"--help", *expected}, name)

    def test_files_and_folders_only_where_they_belong(self):
        self.write("my run.json", "")
        self.write("my recording/calls", "")
        both = ["my recording", "my run.json"]
        self.assertEqual(self.offers("compare", "my"), both)
        self.assertEqual(self.offers("run", "my"), both)
        self.assertEqual(self.offers("run", "--json", "my"), both)
        self.assertEqual(self.offers("replay", "my"), ["my recording"])
        self.assertEqual(self.offers("diff", "--keep", "my"), ["my recording"])
        self.assertEqual(self.offers("run", "--samples", ""), [])
        self.assertEqual(self.offers("run", "--unit", ""), ["ms", "ns", "s", "us"])

    def test_lessons(self):
        listed = re.findall(r"(?m)^([a-z-]+)  ", self.twinbench("lesson").stdout)
        self.assertIn("dead-code", listed)
        self.assertEqual(self.offers("lesson", ""), sorted([*listed, "all"]))

    def test_parameters_are_those_of_what_is_on_the_line(self):
        self.write(
            "my case.ini", "[values]\nn = int 4\n$(touch x) = 1\n[buffers]\ny = out int[n]\n"
        )
        self.assertEqual(self.offers("run", "empty", "--set", ""), ["block=", "grid="])
        self.assertEqual(self.offers("fft-table", "--set", "l"), ["length=", "library="])
        self.assertEqual(self.offers("run", "my case.ini", "--set", ""), ["n="])
        self.assertEqual(self.offers("run", "--set", "du"), ["duration="])
        self.assertEqual(self.offers("run", "--set", "batch=2", "--set", "du"), ["duration="])
        self.assertFalse((self.folder / "x").exists())


class Bash(EveryShell, test_install.Commands):
    def complete(self, *words):
        script = BUILD / "manual/twinbench.bash"
        return self.twinbench("-c", BASH, script, *words, program="bash").stdout.splitlines()

    def test_words_that_bash_splits_at_an_equals_sign(self):
        self.assertEqual(self.offers("report", "--format", "=", "h"), ["html"])
        self.assertEqual(self.offers("run", "--set", "length", "="), [])
        self.assertEqual(self.offers("run", "--set", "length", "=", "8", "ff"), ["fft"])

    def test_no_placeholder_is_offered(self):
        for name, options in self.options_by_command().items():
            for words in [[], *([option] for option in options)]:
                offers = " ".join(self.offers(name, *words, ""))
                self.assertNotRegex(offers, r"[][A-Z]", (name, words))


class Zsh(EveryShell, test_install.Commands):
    def setUp(self):
        super().setUp()
        self.need(shutil.which("zsh"), "tools", "zsh")
        self.write(".functions/_twinbench", (BUILD / "manual/twinbench.zsh").read_bytes())

    def complete(self, *words):
        offers = self.write(".offers", "")
        ours, theirs = pty.openpty()
        command = ["setsid", "--ctty", "--wait", "zsh", "-fic", ZSH, "zsh", *words]
        terminal = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        shown = b""
        with subprocess.Popen(command, cwd=self.folder, **terminal) as shell:
            os.close(theirs)
            with contextlib.suppress(OSError):  # how Linux reports the end
                while chunk := os.read(ours, 65536):
                    shown += chunk
        os.close(ours)
        self.assertEqual(shell.returncode, 0, shown)
        self.assertNotRegex(shown, rb"_\w+:(\S*\d+:)? ")  # an error in a completion function
        return offers.read_text().splitlines()

    def test_a_value_after_an_equals_sign(self):
        self.assertEqual(self.offers("report", "--format=h"), ["--format=html"])


class Fish(EveryShell, test_install.Commands):
    def setUp(self):
        super().setUp()
        self.need(shutil.which("fish"), "tools", "fish")

    def complete(self, *words):
        script = BUILD / "manual/twinbench.fish"
        done = self.twinbench("--no-config", "-c", FISH, "--", script, *words, program="fish")
        self.assertEqual(done.stderr, "")
        return [line.partition("\t")[0] for line in done.stdout.splitlines()]

    def test_a_value_after_an_equals_sign(self):
        self.assertEqual(self.offers("report", "--format=h"), ["--format=html"])
