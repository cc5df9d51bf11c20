"""Training a row on all the labelled examples, and calibrating it on some that it did not see.

A model that stops early needs examples set aside anyway, and is calibrated on those. Any other
model is trained on them all. It is calibrated by further fits that each leave some out.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sentiboard.data.examples import Examples
from sentiboard.data.folds import Fold
from sentiboard.data.parts import Joined, NthFold, Part, Share
from sentiboard.data.splits import group_names
from sentiboard.running.fit import Fit
from sentiboard.running.trained import Ensemble, TrainedSystem
from sentiboard.scoring.calibration import calibrate

_STOP_SHARE = 0.1
_FOLDS = 5
_ENOUGH_TO_CALIBRATE = 1000  # examples

Train = Callable[[Fit], TrainedSystem]


def retrained(fits: list[Fit], train: Train) -> TrainedSystem:
    """`fits` has one of the board's fits for the row, or one for each member of an ensemble."""
    data = fits[0].data
    picker = data.picker()
    everything = Joined(tuple(data.split_digests))
    labelled = picker.pick(everything)
    held_out = _held_out(everything, labelled, any_stops=any(fit.fold.stop for fit in fits))

    def without(part: Share | NthFold, fit: Fit) -> TrainedSystem:
        stop = part if fit.fold.stop else None
        rest = replace(part, is_the_rest=True)
        return train(replace(fit, fold=Fold(rest, stop, {}, fit.fold.phrases)))

    def final(fit: Fit) -> TrainedSystem:
        if fit.fold.stop:
            return without(held_out[0], fit)
        return train(replace(fit, fold=Fold(everything, None, {}, fit.fold.phrases)))

    finals = [final(fit) for fit in fits]
    system = _as_one(finals)
    if not all(fit.system.model.has_probabilities for fit in fits):
        return system

    probabilities = []
    gold = []
    for part in held_out:
        pairs = zip(fits, finals, strict=True)
        blind_to_it = [own if fit.fold.stop else without(part, fit) for fit, own in pairs]
        examples = picker.pick(part)
        found = _as_one(blind_to_it).answer(examples).probabilities
        if found is None:
            return system
        probabilities.append(found)
        gold.append(examples.class_indices(data.classes))
    counts = np.bincount(labelled.class_indices(data.classes), minlength=len(data.classes))
    system.calibration = calibrate(np.vstack(probabilities), np.concatenate(gold), counts)
    return system


def _held_out(everything: Part, examples: Examples, any_stops: bool) -> list[Share | NthFold]:
    if any_stops:
        return [Share(everything, _STOP_SHARE, "saving")]
    folds = min(_FOLDS, len(set(group_names(examples))))
    needed = min(folds, math.ceil(folds * _ENOUGH_TO_CALIBRATE / len(examples)))
    return [NthFold(everything, number, folds, "saving") for number in range(needed)]


def _as_one(members: list[TrainedSystem]) -> TrainedSystem:
    if len(members) == 1:
        return members[0]
    return TrainedSystem(
        spec=f"ensemble({'; '.join(member.spec for member in members)})",
        classes=members[0].classes,
        featurizer=None,
        model=Ensemble(members),
        view="examples",
        needs_trees=any(member.needs_trees for member in members),
        balanced_trees=members[0].balanced_trees,
        plugin_files={key: code for one in members for key, code in one.plugin_files.items()},
        input_files=tuple(file for member in members for file in member.input_files),
        trained_on=min(member.trained_on or 0 for member in members),
        text_column=members[0].text_column,
    )
