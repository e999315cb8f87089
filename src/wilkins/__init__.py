"""Identification keys (`wilkins.key`) and cited answers (`wilkins.qa`)."""

from wilkins.errors import InputError, WilkinsError

__version__ = "0.1.0"
__all__ = ["InputError", "WilkinsError", "__version__"]
