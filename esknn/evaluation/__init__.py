"""Scores methods on labelled articles, as the papers do and beyond."""

from esknn.evaluation.results import Evaluation
from esknn.evaluation.running import evaluate

__all__ = ["Evaluation", "evaluate"]
