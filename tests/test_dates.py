"""Dates as they are really written."""

import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from esknn import InputError
from esknn.dates import clean_date

FIFTH_OF_JANUARY = [
    *("2026-01-05", "2026/1/5", "2026.01.05", " 2026/1/5 0:00", "２０２６／１／５", "20260105", 20260105),
    *("2026年1月5日", "2026年1月5日(月)", "2026年 1月 5日 月曜日", "二〇二六年一月五日"),
    *("令和8年1月5日", "令和八年一月五日", "R8.1.5", "r08/01/05", "㋿8年1月5日", "2026(令和8)年1月5日"),
    *("46027", 46027, 46027.0, datetime.date(2026, 1, 5), datetime.datetime(2026, 1, 5)),
    *("5 Jan 2026", "5-Jan-26", "January 5, 2026", "Monday, January 5th, 2026"),
]


@pytest.mark.parametrize("written", FIFTH_OF_JANUARY)
def test_ways_to_write_one_day(written):
    assert clean_date(written) == "2026-01-05"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2026-01-05T09:30:00Z", "2026-01-05T09:30:00+00:00"),
        ("2026-01-05 09:30:00 JST", "2026-01-05T09:30:00+09:00"),
        ("Mon, 05 Jan 2026 09:30:00 +0900", "2026-01-05T09:30:00+09:00"),
        ("2026/1/5 9:30", "2026-01-05T09:30:00"),
        ("2026年1月5日 午後3時5分", "2026-01-05T15:05:00"),
        ("1/31/2026 12:05 AM", "2026-01-31T00:05:00"),
        ("2026/1/5 25:30", "2026-01-06T01:30:00"),
        ("202601050930", "2026-01-05T09:30:00"),
        (46027.5, "2026-01-05T12:00:00"),
        (1767605400, "2026-01-05T09:30:00+00:00"),
        (1767605400000, "2026-01-05T09:30:00+00:00"),
        ("平成元年十二月三十一日", "1989-12-31"),
        ("31.01.2026", "2026-01-31"),
        ("2026年3月", "2026-03-01"),
        ("202603", "2026-03-01"),
        (2026, "2026-01-01"),
        *[(nothing, None) for nothing in (None, "", " ", "NULL", "0000-00-00 00:00:00", float("nan"))],
    ],
)
def test_times_and_partial_dates(written, expected):
    assert clean_date(written) == expected


@pytest.mark.parametrize(
    ("written", "order", "expected"),
    [
        ("01/02/2026", "dmy", "2026-02-01"),
        ("01/02/2026", "mdy", "2026-01-02"),
        ("26/1/5", "ymd", "2026-01-05"),
    ],
)
def test_an_ambiguous_date_needs_its_order(written, order, expected):
    with pytest.raises(InputError, match="--date-order"):
        clean_date(written)
    assert clean_date(written, order) == expected


@pytest.mark.parametrize("written", ["2026-02-30", "2026/13/1", "1月5日", "きのう", 12, True, ["2026-01-05"]])
def test_what_is_no_date_is_refused(written):
    with pytest.raises(InputError, match="date"):
        clean_date(written)


@given(st.text("0123456789-/.:T Z+年月日時令和十元Jan", max_size=22) | st.integers() | st.floats())
def test_anything_is_refused_or_becomes_a_date_that_stays(written):
    try:
        cleaned = clean_date(written)
    except InputError:
        return
    assert clean_date(cleaned) == cleaned
