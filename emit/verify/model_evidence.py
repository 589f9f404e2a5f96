"""Which gradients and updates the sets of inputs have shown. A `train` step needs that beyond its bounds."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from emit.arrays.types import Array
from emit.evidence import Obligation, Standing
from emit.models.network import Network
from emit.models.options import optimizer_settings
from emit.options import Options
from emit.reference.optimizers import gradients_behind, norm_of
from emit.verify.bounds import Expected, Sight, Trial, shown, sight


class TrainingEvidence:
    """Watches the sets of inputs go by. A new weight is mostly the old one, so it is the change that must show."""

    def __init__(self, net: Network, options: Options, slack: float) -> None:
        trains = options["step"] == "train"
        trained = [each.name for each in net.parameters if each.trained and options["step"] in ("grad", "train")]
        self._gradients = dict.fromkeys(trained, Sight.NOTHING)
        self._changes = dict(self._gradients) if trains else {}
        self._settings = optimizer_settings(options)
        self._limit: float | None = options["clip_norm"] if trains else None
        self._largest_norm = 0.0
        # Old moments can drown the gradient's error, and then a change must show that is off by an eighth, not a half.
        decays = {"sgd": ["momentum"], "muon": ["momentum", "beta1"]}.get(options["optimizer"], ["beta1"])
        has_momentum = all(self._settings[name] > 0 for name in decays)
        self._slack, self._change_slack = slack, slack * (4 if has_momentum else 1)

    def lacks_gradients(self) -> bool:
        return _first_hidden(self._gradients) is not None

    def watch(self, trial: Trial, results: Mapping[str, Mapping[str, Array]]) -> None:
        for name, best in self._gradients.items() if "grad" in results else ():
            if best < Sight.TELLING:
                own = f"grad.{name}"
                self._gradients[name] = max(best, shown(results["grad"][own], trial.expected[own], self._slack))
        if not (self._changes and "train" in results and f"grad.{next(iter(self._changes))}" in trial.expected):
            return
        gradients = [trial.expected[f"grad.{name}"].want for name in self._changes]
        self._largest_norm = max(self._largest_norm, norm_of(gradients))
        for name, best in self._changes.items():
            if best < Sight.TELLING:
                change = replace(trial.expected[name], want=trial.expected[name].want - trial.inputs[name])
                self._changes[name] = max(best, sight(change, self._change_slack))
        if min(self._gradients.values()) < Sight.TELLING:
            self._watch_gradients(trial, results["train"])

    def _watch_gradients(self, trial: Trial, results: Mapping[str, Array]) -> None:
        """Old moments alone can make a change that is clear of its bound, whatever the gradient is."""
        wanted = {name: trial.expected[name] for name in results}
        with np.errstate(all="ignore"):
            got, want, furthest = (
                gradients_behind(trial.inputs, new, list(self._gradients), self._settings)
                for new in (
                    results,
                    {name: each.want for name, each in wanted.items()},
                    {name: each.want + each.bound for name, each in wanted.items()},
                )
            )
        for name, best in self._gradients.items():
            expected = Expected(want[name], furthest[name] - want[name], wanted[name].dtype)
            self._gradients[name] = max(best, shown(got[name], expected, self._slack))

    def obligations(self) -> list[Obligation]:
        owed = []
        if self._changes:
            name = _first_hidden(self._changes)
            reason = f"no change of {name} was clear of its bound. Try the kind 'zero gradients'."
            owed.append(_owed("a wrong update would have been seen", reason if name else ""))
            name = _first_hidden(self._gradients)
            reason = f"the new moments of {name} never showed its gradient clearly. Try other kinds of input."
            owed.append(_owed("a wrong gradient would have been seen", reason if name else ""))
        if self._limit:
            reason = (
                f"the gradients' norm reached only {self._largest_norm:.3g}. "
                "Try the kind 'large features', or a lower clip_norm."
            )
            owed.append(_owed("the gradients are clipped", reason if self._largest_norm < 2 * self._limit else ""))
        return owed


def _first_hidden(sights: Mapping[str, Sight]) -> str | None:
    return next((name for name, best in sights.items() if best in (Sight.NOTHING, Sight.LOOSE)), None)


def _owed(claim: str, lack: str) -> Obligation:
    return Obligation(claim, Standing.OPEN if lack else Standing.MET, lack)
