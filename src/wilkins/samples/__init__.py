"""The embedded samples: a table of animals, and a fictional handbook in two languages.

All of it is model-written and model-labelled. Each handbook folder is a set for `qa judge`.
"""

from pathlib import Path

_HERE = Path(__file__).parent

ANIMALS = _HERE / "animals.csv"
HANDBOOK_EN = _HERE / "handbook-en"
HANDBOOK_ZH = _HERE / "handbook-zh"
