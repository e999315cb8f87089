"""The errors that a user is meant to read. A message names the file, the place and the remedy."""

from importlib.util import find_spec


class WilkinsError(Exception):
    """The work broke, or a check failed. The command exits with status 1."""


class InputError(WilkinsError, ValueError):
    """A file, flag or value cannot be used as given. The command exits with status 2."""


def require_extra(extra: str, *modules: str, purpose: str) -> None:
    """Raise, saying how to install it, unless the optional `extra` has brought in `modules`."""
    if any(find_spec(module) is None for module in modules):
        raise InputError(
            f"{purpose} needs the `{extra}` extra. "
            f'In the Wilkins source folder, run: pip install ".[{extra}]"'
        )
