"""What release 0.1.0 wrote and read. Nothing in tests/fixtures/0.1.0 is ever edited."""

import hashlib
import json
import shutil

from harness import ROOT, CommandTest

RELEASED = ROOT / "tests/fixtures/0.1.0"


def digest(text, name):
    if name == "gbench":
        text = json.dumps(json.loads(text), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Released(CommandTest):
    def test_its_result_files_give_the_reports_that_they_gave(self):
        digests = json.loads((RELEASED / "reports.json").read_text())
        self.assertEqual(set(digests), {path.name for path in RELEASED.glob("results/*")})
        for file, formats in digests.items():
            shutil.copy(RELEASED / "results" / file, self.folder)
            for name, expected in formats.items():
                text = self.twinbench("report", file, "--format", name).stdout
                if name in ("html", "svg"):  # drawn anew since, from the same cases
                    for case in json.loads((self.folder / file).read_text())["cases"]:
                        self.assertIn(f">{case['workload']}", text)
                else:
                    self.assertEqual(digest(text, name), expected, f"{file} as {name}")

    def test_its_case_files_run(self):
        cases = sorted(RELEASED.glob("*/*.ini"))
        result, _ = self.measure(
            "run", *cases, "--on", self.cpu(), "--samples", 2, "--set", "rounds=2", status=1
        )
        statuses = {case["workload"]: case["sides"][0]["status"] for case in result["cases"]}
        self.assertEqual(statuses.pop("blocks-as-global.ini"), "wrong")
        self.assertEqual(list(statuses.values()), ["ok"] * 6)

    def test_its_commands_and_options_are_still_there(self):
        for command, options in json.loads((RELEASED / "options.json").read_text()).items():
            text = self.twinbench(command, "--help").stdout
            for option in options:
                self.assertIn(f"  {option} ", text)
