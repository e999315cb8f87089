"""Identification keys."""
