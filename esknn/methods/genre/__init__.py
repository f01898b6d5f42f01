"""Genre from parts of speech alone, after Shirai, Shimada and Miura (FIT 2012)."""

from esknn.methods.genre.distribution import Genre
from esknn.methods.genre.regression import GenreRegression

__all__ = ["Genre", "GenreRegression"]
