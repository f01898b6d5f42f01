"""The measures, in percent."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from esknn.compute import Flags, Floats, Integers
from esknn.evaluation.outcome import CUTOFFS, Outcome

# Articles with this many true categories or more make one group.
LARGEST_GROUP = 5
COVERAGE_STEPS = 50
PROMISED_PRECISIONS = (0.8, 0.9, 0.95)
WORST_CONFUSIONS = 20
EXAMPLES = 2


@dataclass(frozen=True)
class CategoryScores:
    articles: int
    assigned: int
    right: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class CoveragePoint:
    coverage: float
    precision: float


@dataclass(frozen=True)
class Promise:
    """What `classify --precision` would have done."""

    asked: float
    accepted: int
    coverage: float
    precision: float | None


@dataclass(frozen=True)
class Confusion:
    missed: str
    assigned: str
    articles: int
    examples: list[str]


def percent(share: float | np.floating) -> float:
    return round(100 * float(share), 2)


def groups_of(sizes: Integers) -> dict[str, Flags]:
    """The rows of the paper's tables: all articles, then those with n = 1, 2, 3… true categories."""
    capped = np.minimum(sizes, LARGEST_GROUP)
    return {"all": sizes > 0} | {
        f"{size}{'+' if size == LARGEST_GROUP else ''}": capped == size for size in np.unique(capped).tolist()
    }


def precision_at(outcome: Outcome) -> dict[str, float]:
    """P@k: the share of the best k categories that are true."""
    means = outcome.hits_within.mean(axis=0)
    return {str(cutoff): percent(hits / cutoff) for cutoff, hits in zip(CUTOFFS, means, strict=True)}


def f1(right: int, assigned: int, true: int) -> float:
    """2PR / (P + R), where P = right / assigned and R = right / true."""
    return 2 * right / (assigned + true)


def averages(outcome: Outcome) -> dict[str, float]:
    """Micro figures pool all assignments. Macro ones average over the categories true or assigned."""
    counted = list(_count_by_category(outcome).values())
    right, assigned, true = np.sum(counted, axis=0)
    precisions, recalls, f1s = np.transpose([_precision_recall_f1(*counts) for counts in counted])
    micro_precision, micro_recall, micro_f1 = _precision_recall_f1(right, assigned, true)
    return {
        "r_precision": percent(outcome.r_precision.mean()),
        "micro_f1": percent(micro_f1),
        "macro_f1": percent(f1s.mean()),
        "micro_precision": percent(micro_precision),
        "micro_recall": percent(micro_recall),
        "macro_precision": percent(precisions.mean()),
        "macro_recall": percent(recalls.mean()),
    }


def by_category(outcome: Outcome) -> dict[str, CategoryScores]:
    """The most frequent first."""
    counted = sorted(_count_by_category(outcome).items(), key=lambda item: -item[1][2])
    return {
        name: CategoryScores(
            true, assigned, right, *map(percent, _precision_recall_f1(right, assigned, true))
        )
        for name, (right, assigned, true) in counted
    }


def coverage_curve(outcome: Outcome) -> list[CoveragePoint]:
    """The precision of the most confident articles, as more and more of them are let through."""
    accepted, precisions = _thresholds(outcome)
    wanted = np.linspace(0, accepted.max(initial=0), COVERAGE_STEPS + 1)[1:]
    chosen = np.unique(np.searchsorted(accepted, wanted)).tolist() if len(accepted) else []
    return [CoveragePoint(percent(accepted[at] / len(outcome)), percent(precisions[at])) for at in chosen]


def coverage_at(outcome: Outcome) -> dict[str, float]:
    """For each precision, the coverage of the best threshold in hindsight."""
    accepted, precisions = _thresholds(outcome)
    return {
        f"{percent(asked):g}": percent(accepted[precisions >= asked].max(initial=0) / len(outcome))
        for asked in PROMISED_PRECISIONS
    }


def promises(outcome: Outcome, confidence_for: Callable[[float], float]) -> list[Promise]:
    def promise(asked: float) -> Promise:
        accepted = (outcome.confidence >= confidence_for(asked)) & (outcome.assigned.sizes() > 0)
        assigned = outcome.assigned.sizes()[accepted].sum()
        reached = percent(outcome.right[accepted].sum() / assigned) if assigned else None
        return Promise(percent(asked), int(accepted.sum()), percent(accepted.mean()), reached)

    return list(map(promise, PROMISED_PRECISIONS))


def worst_confusions(outcome: Outcome, headlines: Sequence[str]) -> list[Confusion]:
    """The pairs of a missed category and a wrongly assigned one that most often meet in an article."""
    rows = np.flatnonzero(outcome.right < np.minimum(outcome.truth.sizes(), outcome.assigned.sizes()))
    # The most confident mistakes make the most telling examples.
    rows = rows[np.argsort(-outcome.confidence[rows], kind="stable")]
    truths, assignments = (labels.take(rows).to_list() for labels in (outcome.truth, outcome.assigned))
    met = defaultdict(list)
    for row, true, assigned in zip(rows.tolist(), map(set, truths), map(set, assignments), strict=True):
        for pair in product(true - assigned, assigned - true):
            met[pair].append(row)
    worst = sorted(met, key=lambda pair: (-len(met[pair]), pair))[:WORST_CONFUSIONS]
    return [
        Confusion(*pair, len(met[pair]), [headlines[row] for row in met[pair][:EXAMPLES]]) for pair in worst
    ]


def _precision_recall_f1(right: int, assigned: int, true: int) -> tuple[float, float, float]:
    return right / max(assigned, 1), right / max(true, 1), f1(right, assigned, true)


def _count_by_category(outcome: Outcome) -> dict[str, tuple[int, int, int]]:
    """Right, assigned and true, for each category that has any."""
    names = outcome.truth.categories
    right = np.bincount(outcome.assigned.columns[outcome.is_right()], minlength=len(names))
    counts = zip(
        right.tolist(), outcome.assigned.counts().tolist(), outcome.truth.counts().tolist(), strict=True
    )
    return {name: counted for name, counted in zip(names, counts, strict=True) if any(counted)}


def _thresholds(outcome: Outcome) -> tuple[Integers, Floats]:
    """For each distinct confidence, highest first: how many articles reach it, and their precision."""
    order = np.argsort(-outcome.confidence)[: np.count_nonzero(outcome.assigned.sizes())]
    precisions = np.cumsum(outcome.right[order]) / np.cumsum(outcome.assigned.sizes()[order])
    last_of_equals = np.flatnonzero(np.diff(outcome.confidence[order], append=-np.inf))
    return last_of_equals + 1, precisions[last_of_equals]
