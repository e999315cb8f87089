"""Question in, cited answer out. Standard library only: `main.py` is generated from here."""
