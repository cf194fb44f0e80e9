from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxgate.cli.dates import AmbiguousDate, DateOrder, read_time

DATES = st.dates(date(2020, 1, 1), date(2060, 12, 31))
quickly = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@quickly
@given(DATES, st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%y"]))
def test_clear_dates_are_read(day, form):
    assert read_time(day.strftime(form)) == datetime(day.year, day.month, day.day, tzinfo=UTC)


@quickly
@given(DATES, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y", "%m-%d-%y", "%y-%m-%d", "%d%m%y"]))
def test_date_is_read_rightly_or_refused(day, form):
    with suppress(AmbiguousDate):
        assert read_time(day.strftime(form)).date() == day


@quickly
@given(DATES)
def test_stated_order_settles_a_date_and_leaves_iso_alone(day):
    assert read_time(f"{day:%d/%m/%y}", DateOrder.DMY).date() == day
    assert read_time(f"{day:%m/%d/%Y}", DateOrder.MDY).date() == day
    assert read_time(day.isoformat(), DateOrder.DMY).date() == day


def test_offset_is_honoured():
    assert read_time("2031-03-04T00:30+02:00") == datetime(2031, 3, 3, 22, 30, tzinfo=UTC)
    assert read_time("4/3/2031 6:00 PM", DateOrder.DMY) == datetime(2031, 3, 4, 18, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["48228", "March 2031", "2031", "4 March", "2031-02-30", "soon", "2031-03-04 10:00 CST", "12/31/2031"]
)
def test_partial_impossible_or_contradictory_dates_are_refused(text):
    with pytest.raises(ValueError, match=text):
        read_time(text, DateOrder.DMY)
