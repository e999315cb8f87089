"""Phrases that messages share."""


def counted(number: int, noun: str) -> str:
    """The number and its noun: 1 node, 2,000 nodes."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
