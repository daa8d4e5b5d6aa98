"""A seeded few of the changes that `make bench ARGS=mutants` gives to `diff`."""

import sys

from harness import PROGRAM, ROOT, CommandTest

sys.path.append(str(ROOT / "tests/bench"))
from mutant_subjects import HEAT  # noqa: E402
from mutants import Checker, effect_of, sample  # noqa: E402
from mutations import every_change  # noqa: E402


class Mutants(CommandTest):
    def trials(self, count, are_faults):
        changes = sample(every_change(), None).items()
        chosen = [each for each in changes if bool(each[1].causes) == are_faults][:count]
        return Checker(PROGRAM, self.cpu(), self.folder).run(dict(chosen))

    def test_a_fault_that_changes_the_output_is_blamed_on_its_kernel_or_call(self):
        trials = [trial for trial in self.trials(5, True) if trial.effect == "clear"]
        self.assertGreaterEqual(len(trials), 4)
        for trial in trials:
            self.assertTrue(trial.is_blamed, f"{trial.name}: {trial.change.what}\n{trial.report}")

    def test_a_wrong_factor_on_a_small_term_is_blamed(self):
        changes = {
            name: one for name, one in every_change().items() if "1.515000000f * u" in one.what
        }
        (trial,) = Checker(PROGRAM, self.cpu(), self.folder).run(changes)
        self.assertEqual((trial.effect, trial.is_blamed), ("faint", True), trial.report)

    def test_a_harmless_rewrite_passes(self):
        trials = self.trials(3, False)
        self.assertIn("faint", [trial.effect for trial in trials])
        for trial in trials:
            self.assertEqual(trial.code, 0, f"{trial.name}: {trial.change.what}\n{trial.report}")

    def test_the_truth_is_judged_for_each_value(self):
        for small, effect in ((1, "none"), (1.00001, "faint"), (1.01, "clear"), (1e999, "clear")):
            found = effect_of(HEAT, {"a": [1e6, 1]}, {"a": [1e6, small]}, is_rewrite=False)
            self.assertEqual(found, effect)
