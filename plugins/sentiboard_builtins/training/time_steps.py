"""The order in which a recurrent network reads a batch: a time step at a time, without padding.

Step t holds token t of every example that is long enough to have one. The longest example comes
first, so the examples of a step are always the first few of the step before. For the texts
"bad film" (tokens 0 and 1) and "not bad film" (tokens 2 to 4):

                 step 0     | step 1     | step 2
    sizes        2          | 2          | 1
    forwards     2    0     | 3    1     | 4
                 not  bad   | bad  film  | film
    backwards    4    1     | 3    0     | 2
                 film film  | bad  bad   | not
"""

from typing import NamedTuple

import numpy as np

from sentiboard import Corpus
from sentiboard_builtins.annotations import Ints


class Steps(NamedTuple):
    sizes: Ints  # (steps,) how many examples are still going
    forwards: Ints  # (tokens,) every first token, then every second, and so on
    backwards: Ints  # (tokens,) every last token, then every last but one, and so on


def by_time_step(examples: Corpus) -> Steps:
    lengths = examples.lengths
    finished = np.cumsum(np.bincount(lengths))[:-1]  # (steps,) examples too short for each step
    sizes = len(lengths) - finished
    step_starts = np.cumsum(sizes) - sizes

    # The step and the example of each column in the drawing: (tokens,)
    step = np.repeat(np.arange(len(sizes)), sizes)
    place_in_step = np.arange(len(step)) - step_starts[step]
    longest_first = np.argsort(-lengths, kind="stable")
    example = longest_first[place_in_step]

    first_token = examples.offsets[example]
    last_token = examples.offsets[example + 1] - 1
    return Steps(sizes, forwards=first_token + step, backwards=last_token - step)
