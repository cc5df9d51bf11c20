"""The simulation with real learners must judge as a report does, or its figures mean nothing."""

from dataclasses import astuple

import numpy as np
import pytest

import sentiboard
from learners import LEARNERS, Models, Population
from learning_simulation import Fits, Pooled, divisions, on_resampled_splits
from sentiboard.data.splits import group_names
from sentiboard.scoring.prediction import Prediction
from sentiboard_builtins.datasets.toy import toy
from simulation import TEST_SHARE

SYSTEMS = {"logreg": "ngrams + logreg", "nbsvm": "ngrams + nbsvm"}


@pytest.fixture(scope="module")
def texts_and_labels():
    """Some texts are repeated, so that there are groups."""
    train = toy(size=200).train
    return train.texts + train.texts[:20], train.labels + train.labels[:20]


def fits_of(table, own_divisions):
    """The table's predictions, beside the simulation's own idea of what each fit was given."""
    every_class = {
        result.system: np.concatenate([answers.classes for answers in result.answers.values()])
        for result in table.results
    }
    fits, start = [], 0
    for train, scored in own_divisions:
        own = slice(start, start + len(scored))
        predictions = {name: Prediction(classes[own]) for name, classes in every_class.items()}
        gold = scored.class_indices(table.examples.classes)
        fits.append(Fits(gold, group_names(scored), len(train), predictions, truths={}))
        start += len(scored)
    return fits


def test_the_simulation_gives_the_intervals_of_a_report(texts_and_labels):
    texts, labels = texts_and_labels
    examples = sentiboard.Examples(texts=texts, labels=labels)
    datasets = {
        "folded": sentiboard.Dataset(examples).using(folds=3),
        "resampled": sentiboard.Dataset(examples).using(resample=TEST_SHARE),
    }
    board = sentiboard.run(dataset=datasets, systems=SYSTEMS, seeds=2, progress=False)
    folded, resampled = board.tables
    # Both systems are deterministic, so the folds of one seed stand for those of both.
    pooled = Pooled(fits_of(folded, divisions(examples, folds=3)), [folded.metric])
    splits = fits_of(resampled, list(divisions(examples, folds=None))[:2])

    for table in board.tables:
        for sides in (table.results[:1], table.results):
            subject = [result.system for result in sides]
            if table is folded:
                ours = pooled.across_folds(subject, table.metric)
            else:
                ours = on_resampled_splits(splits, subject, table.metric)
            assert astuple(ours) == pytest.approx(astuple(table.estimate(*sides)))


@pytest.mark.parametrize("classes", [2, 3])
def test_the_quick_way_to_predict_agrees_with_scikit_learn(texts_and_labels, classes):
    vectors = Population.of(*texts_and_labels).vectors
    vectors = vectors.at(vectors.gold < classes)
    for learner, prediction in Models(vectors).predict(vectors).items():
        model = LEARNERS[learner]().fit(vectors.features, vectors.gold)
        assert prediction.classes.tolist() == model.predict(vectors.features).tolist()
