"""A model that does no work. It takes a seed, so that none of its runs is spared."""

import sentiboard


class Trivial:
    takes = "text"

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        pass

    def predict(self, X):
        return [0] * len(X)


@sentiboard.hookimpl
def sentiboard_models():
    return {"trivial": Trivial}
