"""The arithmetic of the second paper's method."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from esknn.methods.genre.lines import Lines, sums_of
from esknn.methods.genre.regression import Estimate

# The paper's table 2.
NEWSPAPER = Lines(0.75, 0.04**2, np.array([-0.785, -0.200, -0.014]), np.array([0.797, 0.187, 0.016]))

seeds = st.integers(0, 10_000)


def profiles(seed, count, concentration=100):
    return np.random.default_rng(seed).dirichlet(concentration * np.array([0.6, 0.28, 0.1, 0.02]), count)


def test_the_papers_newspaper_lines():
    assert NEWSPAPER.expected(np.array([0.75])) == pytest.approx([0.20825, 0.037, 0.0055])


def test_the_cost_is_the_error_divided_by_the_density():
    error = (0.2 - 0.2475) ** 2 + (0.07 - 0.047) ** 2 + (0.03 - 0.0062) ** 2
    density = math.exp(-(0.05**2) / (2 * 0.04**2)) / math.sqrt(2 * math.pi * 0.04**2)
    assert NEWSPAPER.cost(np.array([0.7, 0.2, 0.07, 0.03])) == pytest.approx(math.log(error / density))


def test_with_equal_lines_the_nearer_noun_mean_wins():
    farther = Lines(0.6, NEWSPAPER.variance, NEWSPAPER.slopes, NEWSPAPER.intercepts)
    profile = np.array([0.7, 0.2, 0.07, 0.03])
    assert NEWSPAPER.cost(profile) < farther.cost(profile)


def test_f_is_that_of_a_regression_on_its_own_data():
    samples = profiles(0, 10)
    total = 10 * samples[:, 1:].var(axis=0).sum()
    residual = np.polyfit(samples[:, 0], samples[:, 1:], 1, full=True)[1].sum()
    assert Lines.from_sums(sums_of(samples)).f_value(samples) == pytest.approx(
        (total - residual) / (residual / 8)
    )


def test_a_constant_noun_share_gives_flat_lines():
    lines = Lines.from_sums(
        sums_of(np.array([[0.7, 0.2, 0.1, 0.0], [0.7, 0.3, 0.0, 0.0], [0.7, 0.1, 0.2, 0.0]]))
    )
    assert lines.slopes.tolist() == [0, 0, 0]
    assert math.isfinite(lines.cost(np.array([0.7, 0.2, 0.1, 0.0])))


@given(seeds, st.sampled_from([8, 100]))
def test_any_stream_keeps_the_invariants(seed, concentration):
    accepted = list(profiles(seed, 20))
    estimate = Estimate.of(np.array(accepted))
    for profile in profiles(seed + 1, 40, concentration):
        before, estimate = estimate, estimate.updated(profile)
        candidate = Lines.from_sums(sums_of(np.array([*accepted, profile])))
        is_better = candidate.f_value(before.samples) > before.lines.f_value(before.samples)
        if is_better and candidate.fits(before.samples).sum() >= 5:
            accepted.append(profile)
            assert estimate.lines.fits(estimate.samples).all()
        else:
            assert estimate.lines is before.lines
            assert estimate.sums is before.sums
        assert len(estimate.samples) <= 10
        assert np.array_equal(estimate.samples[-1], profile) == estimate.lines.fits(profile)
        assert (estimate.lines.slopes.sum(), estimate.lines.intercepts.sum()) == pytest.approx((-1, 1))
    nouns, *_ = (batch := np.array(accepted)).T
    slopes, intercepts = np.polyfit(nouns, batch[:, 1:], 1)
    assert estimate.lines.slopes == pytest.approx(slopes)
    assert estimate.lines.intercepts == pytest.approx(intercepts)
    assert (estimate.lines.mean, estimate.lines.variance) == pytest.approx((nouns.mean(), nouns.var()))


def test_too_few_samples_allow_no_update_but_grow():
    estimate = Estimate.of(profiles(0, 3, 1000))
    updated = estimate.updated(estimate.samples.mean(axis=0))
    assert updated.lines is estimate.lines
    assert len(updated.samples) == 4
