"""Data sets: the built-in ones, and people's own files."""

from dtexp.data.dataset import Dataset, Source

__all__ = ["Dataset", "Source"]
