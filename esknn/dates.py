"""Dates as people, spreadsheets and databases write them, turned into ISO 8601."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache

from esknn.errors import InputError

DATE_ORDERS = ("ymd", "dmy", "mdy")

_NO_DATE = re.compile(r"|-+|NULL|NONE|NA[NT]|#?N/A|\\N|不明|なし|0000-00-00.*")
_YEAR_BEFORE_ERA = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867}
_YEAR_BEFORE_ERA |= dict(zip("RHSTM", _YEAR_BEFORE_ERA.values(), strict=True))
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九元", "01234567891")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")
_NUMBER = re.compile(r"\d{5,}(?:\.\d+)?|[12]\d{3}(?:\.0)?")
_KANJI_NUMBER = re.compile("[〇一二三四五六七八九十元]+")
_ERA = re.compile(rf"^({'|'.join(_YEAR_BEFORE_ERA)})\.? ?(\d\d?)(?!\d)")
_ASIDE = re.compile(r"\([^()]*\)|[月火水木金土日]曜日?|\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*[.,]*")
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[A-Z]*\.?"
_FORMS = [
    re.compile(rf"{form}(?!\d)(?P<time>.*)")
    for form in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?)(?: ?[-/.月] ?(?P<day>\d\d?) ?日?|月)?",
        rf"(?P<day>\d\d?)[- ]{_MONTH_NAME}[-, ]+(?P<year>\d{{4}}|\d\d)",
        rf"{_MONTH_NAME} (?:(?P<day>\d\d?)(?:ST|ND|RD|TH)?,? )?(?P<year>\d{{4}})",
    )
]
_UNORDERED = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)(?!\d)(.*)")
_TIME = re.compile(
    r"[T, ]*(?P<before>午前|午後)? ?(?P<hour>\d\d?)[:時](?:(?P<minute>\d\d?)[:分]?)?"
    r"(?:(?P<second>\d\d?)(?P<fraction>\.\d+)?秒?)? ?(?P<after>AM|PM)? ?(?P<zone>Z|UTC|GMT|JST|[-+][\d:]+)?"
)
_ZONES = {"UTC": "Z", "GMT": "Z", "JST": "+09:00", None: ""}


def clean_date(value: object, order: str | None = None) -> str | None:
    """ISO 8601, with the time if one was given. `order` settles a date such as 01/02/2026."""
    if type(value) is str:
        return _from_text(value, order)
    if value is None:
        return None
    if isinstance(value, date | int | float):
        return _from_text(str(value), order)
    raise InputError("the date must be a single value, such as 2026-01-31")


@lru_cache(maxsize=65536)
def _from_text(written: str, order: str | None) -> str | None:
    try:
        moment = _parse(written, order)
    except (ValueError, OverflowError):
        raise InputError(
            f"the date {written[:40]!r} is not a year, month and day, such as 2026-01-31. "
            "To go without dates, use --fields date=-"
        ) from None
    # Spreadsheets and databases add midnight to a plain date.
    return moment.isoformat().removesuffix("T00:00:00") if moment else None


def _parse(written: str, order: str | None) -> datetime | None:
    if _ISO.fullmatch(written):
        try:
            return datetime.fromisoformat(written)
        except ValueError:
            pass
    if len(written) > 100:
        raise ValueError(written)
    text = " ".join(unicodedata.normalize("NFKC", written).upper().split())
    if _NO_DATE.fullmatch(text):
        return None
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    text = _KANJI_NUMBER.sub(_in_digits, _ASIDE.sub(" ", text)).strip()
    text = _ERA.sub(lambda era: str(_YEAR_BEFORE_ERA[era[1]] + int(era[2])), text)
    for form in _FORMS:
        if parts := form.fullmatch(text):
            month = _MONTHS.index(parts["month"]) + 1 if parts["month"].isalpha() else int(parts["month"])
            return _at(date(_full_year(parts["year"]), month, int(parts["day"] or 1)), parts["time"])
    if parts := _UNORDERED.fullmatch(text):
        return _at(_in_order(written, parts.groups()[:3], order), parts[4])
    return datetime.fromisoformat(text)


def _from_number(text: str) -> datetime:
    digits, number = text.partition(".")[0], float(text)
    if len(digits) == 4:
        return datetime(int(digits), 1, 1)
    if len(digits) == 5:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86400))
    if len(digits) % 2 == 0 and digits.startswith(("19", "20")):
        compact = digits if len(digits) > 6 else f"{digits}01"
        return datetime.fromisoformat(f"{compact[:8]}T{compact[8:] or '00'}")
    if len(digits) in (9, 10, 12, 13):
        return datetime.fromtimestamp(number / (1000 if len(digits) > 10 else 1), UTC)
    return datetime.fromisoformat(digits if len(digits) == 8 else "")


def _in_digits(number: re.Match[str]) -> str:
    tens, ten, ones = number[0].translate(_KANJI_DIGITS).partition("十")
    return f"{tens or 1}{ones or 0}" if ten else tens


def _full_year(digits: str) -> int:
    """Two digits are read as Excel reads them: 30 to 99 lie in the last century."""
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 30 else 1900)


def _in_order(written: str, numbers: tuple[str, ...], order: str | None) -> date:
    readings = set()
    for letters in [order] if order else DATE_ORDERS:
        year, month, day = (numbers[letters.index(letter)] for letter in "ymd")
        try:
            readings.add(date(_full_year(year), int(month), int(day)))
        except ValueError:
            continue
    if not readings:
        raise ValueError(written)
    # A year of two digits may also count from the start of an era.
    if not order and (len(readings) > 1 or len(numbers[2]) < 4):
        raise InputError(
            f"the date {written!r} is ambiguous. Give the order of year, month and day with "
            f"--date-order {', '.join(DATE_ORDERS[:-1])} or {DATE_ORDERS[-1]}"
        )
    return readings.pop()


def _at(day: date, clock: str) -> datetime:
    if not clock.strip():
        return datetime.combine(day, time())
    if not (parts := _TIME.fullmatch(clock)):
        raise ValueError(clock)
    hour, half = int(parts["hour"]), parts["before"] or parts["after"]
    if half:
        hour = hour % 12 + (12 if half in ("午後", "PM") else 0)
    # Broadcasters' and newspapers' days run on to 25:00 and beyond.
    is_late = 24 <= hour < 30
    return datetime.fromisoformat(
        f"{day + timedelta(is_late)}T{hour - 24 * is_late:02}:{parts['minute'] or 0:0>2}:"
        f"{parts['second'] or 0:0>2}{parts['fraction'] or ''}{_ZONES.get(parts['zone'], parts['zone'])}"
    )
