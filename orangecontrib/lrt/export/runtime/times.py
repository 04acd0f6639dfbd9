"""Reads dates and times as seconds since 1970. Without a zone they are in UTC."""

# ruff: noqa: ANN001, ANN201, UP017
# mypy: allow-untyped-defs, disable-error-code="var-annotated"

import re
from datetime import datetime, timezone
from math import nan

from .cells import MATCHED, get_column, parse_number, report_new_value, strip_cell

COMMON_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d.*)?")
TIME_FORMATS = {  # the strptime formats for each pattern, in order of precedence
    r"\d{4}": ["%Y"],
    r"\d{4}-\d{2,3}": ["%Y-%m", "%Y-%j"],
    r"\d{7}": ["%Y%j"],
    r"\d{8}": ["%Y%m%d"],
    r"\d{14}(?:[+-].+)?": ["%Y%m%d%H%M%S"],
    r"\d{8}T\d{6}.*": ["%Y%m%dT%H%M%S"],
    r"\d{6}\.\d+": ["%H%M%S.%f"],
    r"\d\d:\d\d.*": ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f"],
    r"\d{4}-\d\d-\d\d .+": ["%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S.%f"],
    r"\d{4}-\d\d-\d\dT.+": ["%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f"],
}
COLUMN_TIME_FORMATS = {}  # by column, the format of its first date


def read_times(table, name, has_date, has_time):
    """`has_date` and `has_time` describe the column in training."""
    cells = map(strip_cell, get_column(table, name))
    return [parse_time(cell, name, has_date, has_time) for cell in cells]


def parse_time(cell, name, has_date, has_time):
    if cell is None:
        return nan
    if hasattr(cell, "__float__"):  # a number from Python, which may be a year or 20241231
        if has_time and not has_date and 86400 <= cell < 240000:
            raise ValueError(f"{name!r} holds the number {cell!r}; pass a time of day as text")
        digits = f"{cell:.0f}"
        is_seconds = isinstance(cell, float) and (has_time or cell % 86400 == 0)
        lengths = [14] if is_seconds else [4, 7, 8, 14]
        if not has_date or cell < 0 or cell % 1 or len(digits) not in lengths:
            return parse_number(cell, name)
        cell = digits
    text = str(cell).rstrip("Z")
    if COMMON_TIME.fullmatch(text):
        try:
            return get_timestamp(datetime.fromisoformat(text))
        except ValueError:
            pass
    try:
        number = float(text)
    except ValueError:
        seconds = parse_iso_time(text)
    else:
        # The File widget makes a column of numbers a time without converting them.
        seconds = parse_numeric_time(text, number) if has_date or has_time else number
    if seconds is None:
        raise ValueError(
            f"{name!r} holds {cell!r}, which is not an unambiguous date or time such as "
            "2024-12-31 or 2024-12-31 14:30"
        )
    return parse_number(seconds, name)


def parse_numeric_time(text, number):
    """Return the seconds for a compact date or a Unix time, or None if `text` is ambiguous."""
    if not re.fullmatch(r"\d{1,8}|\d{11,14}|\d{6}\.\d+", text):
        return number if abs(number) < 2.5e11 else None  # beyond that it cannot be in seconds
    seconds = parse_iso_time(text)
    # Orange reads 2021123 as 3 December or as day 123, depending on what it read before.
    if len(text) == 7 and parse_formatted_time(text, "%Y%m%d") not in (None, seconds):
        return None
    return seconds


def parse_iso_time(text):
    for pattern, formats in TIME_FORMATS.items():
        if re.fullmatch(pattern, text):
            zoned = [time_format + "%z" for time_format in formats if "%H" in time_format]
            for time_format in formats + zoned:
                seconds = parse_formatted_time(text, time_format, "%Y" in time_format)
                if seconds is not None:
                    return seconds
    return None


def parse_formatted_time(text, time_format, has_date=True):
    """Return the seconds for `text`, or None if it does not have the strptime `time_format`."""
    try:
        parsed = datetime.strptime(text, time_format)
    except ValueError:
        return None
    return get_timestamp(parsed if has_date else parsed.replace(1970, 1, 1))


def get_timestamp(parsed):
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=timezone.utc)).timestamp()


def parse_text_times(texts, name, formats, has_date, is_detected):
    """Edit Domain's text as time. A column has one of `formats`, and a word is missing.

    With `is_detected` the first date chooses the format. Otherwise every date must choose the same.
    """
    values = []
    for text in map(strip_cell, texts):
        if text is None or not re.search(r"\d", text):
            if text is not None:
                report_new_value(name, text)
            values.append(nan)
            continue
        expected = COLUMN_TIME_FORMATS.get(name)
        for time_format in [expected] if expected and is_detected else formats:
            seconds = parse_formatted_time(text, time_format)
            if seconds is not None:
                break
        if seconds is None or COLUMN_TIME_FORMATS.setdefault(name, time_format) != time_format:
            example = datetime(2024, 12, 31, 14, 30).strftime(expected or formats[0])
            raise ValueError(f"{name!r} holds {text!r}, which is not a date such as {example}")
        MATCHED.add(name)
        values.append(seconds if has_date else round(seconds % 86400, 6))
    return values


def convert_time_unit(values, unit):
    """Edit Domain's number as time: whole units since 1970, or the year itself for "Y0"."""
    unit_seconds = {"D": 86400, "h": 3600, "m": 60, "s": 1}
    unit_microseconds = {"ms": 1000, "us": 1}
    times = []
    for value in values:
        if value != value:
            times.append(nan)
        elif unit in unit_seconds:
            times.append(float(int(value) * unit_seconds[unit]))
        elif unit in unit_microseconds:
            times.append(int(value) * unit_microseconds[unit] / 1e6)
        elif unit == "ns":
            times.append(int(value) // 1000 / 1e6)
        else:
            count = int(value - 1970 if unit == "Y0" else value)
            years, month = divmod(count, 12) if unit == "M" else (count, 0)
            if not 1 <= 1970 + years <= 9999:
                raise ValueError(f"the number {value!r} gives a year outside 1 to 9999")
            times.append(get_timestamp(datetime(1970 + years, month + 1, 1)))
    return times


def extract_time_part(values, part, utc_offset):
    """Return the hour with its fraction, the weekday (Monday is 1) or the day of the year."""
    parts = []
    for value in values:
        days, seconds = divmod(value + utc_offset, 86400)
        if value != value or part == "hour":
            parts.append(seconds / 3600)
            continue
        date = datetime.fromordinal(datetime(1970, 1, 1).toordinal() + int(days))
        parts.append(float(date.isoweekday() if part == "weekday" else date.timetuple().tm_yday))
    return parts
