"""Read a date as a person or a spreadsheet wrote it, and never guess."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from enum import StrEnum
from typing import cast


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


# A part that the text leaves out comes from these, so the two readings then differ.
_FILLERS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_LONGEST_TEXT = 64
_YEAR_FIRST = re.compile(r"\s*\d{4}(\D|\d{4})")
_IN_FIGURES = re.compile(r"\s*(\d\d?)([./ -]+\d|\d{4})")


def read_time(text: str, order: DateOrder | None = None) -> datetime:
    """A time with no offset is UTC, and a date is its first moment, as in the API. Raises ValueError."""
    figures = _IN_FIGURES.match(text)
    if _YEAR_FIRST.match(text):
        orders, order = [(False, True)], None
    elif order:
        orders = [(order is DateOrder.DMY, False)]
    else:
        orders = [(True, False), (False, False)] + ([(False, True)] if figures else [])
    readings = sorted({moment for pair in orders if (moment := _reading(text, *pair))})
    if not readings:
        raise ValueError(f"{text!r} is not a whole date. Write it as 2031-12-31, or as 2031-12-31T18:00+01:00.")
    if len(readings) > 1:
        raise AmbiguousDate(text, readings)
    moment = readings[0]
    # dateutil swaps a day and month that do not fit, which would hide that the other dates are being misread.
    leading = moment.day if order is DateOrder.DMY else moment.month
    if order and figures and int(figures[1]) != leading:
        raise ValueError(f"{text!r} is not in the order {order}. Correct the date, or --date-order.")
    return moment.astimezone(UTC)


class AmbiguousDate(ValueError):
    def __init__(self, text: str, readings: list[datetime]) -> None:
        choices = " or ".join(f"{moment.day} {moment:%B %Y}" for moment in readings)
        super().__init__(f"{text!r} could be {choices}. Write the year first, as in {readings[0]:%Y-%m-%d}.")


def _reading(text: str, day_first: bool, year_first: bool) -> datetime | None:
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        if len(text) <= _LONGEST_TEXT and not re.search(r"(UTC|GMT)\s*[+-]", text):  # dateutil would flip that sign
            first, second = (
                parse(text, default=filler, dayfirst=day_first, yearfirst=year_first, tzinfos=_zone)
                for filler in _FILLERS
            )
            if first.astimezone(UTC) == second:
                return cast(datetime, first)
    return None


def _zone(name: str | None, offset_seconds: int | None) -> tzinfo | int:
    if name and offset_seconds is None:
        raise ValueError(f"{name} is a different time in different countries")
    return offset_seconds or UTC
