"""python tests/speed [SECTION...]

Needs POSIX, an idle machine and the data that `sentiboard fetch sst3` and `fetch reviews` get.
"""

import sys

import flipped_labels
import labelling_a_file
import sections
from sentiboard.running.devices import processor

ON_THE_CPU = [
    sections.board,
    sections.epochs,
    sections.vectors,
    sections.commands,
    sections.wide,
    sections.scale,
    sections.baselines,
    sections.contenders,
    sections.reports,
    labelling_a_file.predict,
    flipped_labels.suspects,
]
NAMED = {section.__name__: section for section in [*ON_THE_CPU, sections.cuda]}

if strange := set(sys.argv[1:]) - NAMED.keys():
    sys.exit(f"unknown section {min(strange)!r}; choose from: {', '.join(NAMED)}")
print(processor())
for section in [NAMED[name] for name in sys.argv[1:]] or ON_THE_CPU:
    section()
