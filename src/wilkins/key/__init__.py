"""Identification keys: from a table of items and questions to a key that survives wrong answers.

The public names are those in `__init__.pyi`. Each loads on first use.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
