"""Correcting a model's probabilities, so that 0.8 comes true about eight times in ten.

    corrected = softmax(sharpness · log p + shift)

A model that was trained with class weights takes all classes to be equally common. So a class's
shift is a multiple of the logarithm of its share of the examples, plus a small part of its own.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import log_softmax, softmax

from sentiboard.scoring.prediction import Floats, Ints

_LEAST = 1e-7  # what a probability of 0 counts as
_OWN_SHIFT = 0.5  # the standard deviation that is expected of a class's own part
_SHARPNESS = (0.01, 100)  # its bounds


@dataclass(frozen=True, eq=False)
class Calibration:
    sharpness: float
    shift: Floats  # (classes,)
    examples: int  # how many it was fitted on

    def __call__(self, probabilities: Floats) -> Floats:
        corrected: Floats = softmax(self.sharpness * _logs(probabilities) + self.shift, axis=1)
        return corrected


def calibrate(probabilities: Floats, gold: Ints, class_counts: Ints) -> Calibration:
    """The likeliest correction, given a model's probabilities for examples that it never saw.

    Normal priors keep it near to no correction where there are few examples.
    """
    logs = _logs(probabilities)  # (examples, classes)
    log_shares = np.log(class_counts + 1)
    log_shares -= log_shares.mean()
    is_gold = gold[:, None] == np.arange(logs.shape[1])
    # Of the priors on the parameters, which `correction` names.
    precisions = np.array([1, 1, *np.full(len(log_shares), _OWN_SHIFT**-2)])

    def correction(parameters: Floats) -> tuple[float, Floats]:
        log_sharpness, share_power, *own_shifts = parameters
        return float(np.exp(log_sharpness)), share_power * log_shares + own_shifts

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        sharpness, shift = correction(parameters)
        corrected_logs = log_softmax(sharpness * logs + shift, axis=1)
        d_logits = np.exp(corrected_logs) - is_gold
        d_shift = d_logits.sum(axis=0)
        gradient = np.array([sharpness * np.sum(d_logits * logs), d_shift @ log_shares, *d_shift])
        loss = -corrected_logs[is_gold].sum() + precisions @ parameters**2 / 2
        return loss, gradient + precisions * parameters

    bounds = [np.log(_SHARPNESS), *[(None, None)] * (len(precisions) - 1)]
    best = minimize(loss_and_gradient, np.zeros(len(precisions)), jac=True, bounds=bounds)
    return Calibration(*correction(best.x), examples=len(gold))


def _logs(probabilities: Floats) -> Floats:
    logs: Floats = np.log(np.maximum(probabilities, _LEAST), dtype=np.float64)
    return logs
