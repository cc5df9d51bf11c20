"""python tests/speed [SECTION...]

Needs POSIX, an idle machine and the data that `sentiboard fetch sst3` and `fetch reviews` get.
"""

import sys

import sections
from sentiboard.running.devices import processor

ON_THE_CPU = [
    "board",
    "epochs",
    "vectors",
    "commands",
    "wide",
    "scale",
    "baselines",
    "contenders",
    "reports",
]

if strange := set(sys.argv[1:]) - {*ON_THE_CPU, "cuda"}:
    sys.exit(f"unknown section {min(strange)!r}; choose from: {', '.join(ON_THE_CPU)}, cuda")
print(processor())
for name in sys.argv[1:] or ON_THE_CPU:
    getattr(sections, name)()
