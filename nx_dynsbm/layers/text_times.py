"""Put times that are text in order, or refuse them where their order would be a guess."""

import datetime as dt
import re
from contextlib import suppress

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SEASONS = "spring summer autumn fall winter"
_CYCLES = [
    {word[:length]: at for at, word in enumerate(names.split()) for length in (3, 4, None)}
    for names in (_MONTHS, _WEEKDAYS)
]
_WORD = rf"(?<![a-z])({'|'.join([*_CYCLES[0], *_CYCLES[1], *_SEASONS.split()])})(?![a-z])"
_YEAR = r"(?<!\d)(1[89]|20)\d\d(?!\d)"
_CLOCK = r"\d\d?:\d\d"
_DATE = re.compile(
    "|".join(
        [
            r"\d[/.-]\d\d?[/.-]\d",  # 28.12.23
            r"^\d\d?/\d\d?$",  # 28/12
            rf"\d.*{_YEAR}|{_YEAR}.*\d",  # Q4 2023, 3 janv. 2024
            rf"{_WORD}.*\d|\d.*{_WORD}",  # Dec 28
            rf"{_CLOCK}|\d ?[ap]\.?m\b",
        ]
    ),
    re.IGNORECASE,
)


def in_text_order(texts: list[str], column: object) -> list[str]:
    """Distinct texts in the order of time, or as names if they look like no times."""
    natural = sorted(texts, key=natural_key)
    if len(texts) == 1:
        return natural
    bare = [text.strip().lower() for text in natural]
    if (places := _places(bare)) is not None:
        ordered = sorted(zip(places, natural, strict=True))
        if len(set(places)) == len(places):
            return [text for _, text in ordered]
    elif all(re.fullmatch(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", text) for text in bare):
        # 1.10 may be the number, or may follow 1.9.
        numbers = [float(text.replace(",", ".")) for text in bare]
        if numbers == sorted(numbers):
            return natural
    elif not _look_like_dates(bare) or _largest_unit_first(bare):
        return natural
    raise ValueError(
        f"Column {column!r} holds dates or numbers as text, such as {natural[0]!r} and "
        f"{natural[-1]!r}, whose order is not certain. Parse the column first, as with "
        "pandas.to_datetime(column, format=...), pandas.to_numeric or polars' str.to_datetime. "
        "To set the order of names, make it an ordered categorical."
    )


def natural_key(name: object) -> tuple[list, str]:
    """Puts "week 2" before "week 10"."""
    parts = re.split(r"(\d+)", str(name))
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], str(name)


def _places(texts: list[str]) -> list | None:
    """The instants of ISO 8601 dates, or the places of an unbroken run of months or weekdays."""
    for cycle in _CYCLES:
        if all(text in cycle for text in texts):
            places = [cycle[text] for text in texts]
            return places if max(places) - min(places) < len(places) else None
    if all(re.match(r"\d{4}-", text) for text in texts):
        with suppress(ValueError):
            instants = [dt.datetime.fromisoformat(text.upper()) for text in texts]
            if len({instant.tzinfo is None for instant in instants}) == 1:
                # Python drops the digits beyond microseconds.
                finer = (re.search(r"\.\d{6}(\d+)|$", text) for text in texts)
                rests = [float(f"0.{(match and match[1]) or 0}") for match in finer]
                return list(zip(instants, rests, strict=True))
    return None


def _look_like_dates(texts: list[str]) -> bool:
    return any(map(_DATE.search, texts)) or all(re.fullmatch(_WORD, text) for text in texts)


def _largest_unit_first(texts: list[str]) -> bool:
    """Whether all have one layout, in which comparing the numbers from the left is right."""
    if len({re.sub(r"\d+", "0", text) for text in texts}) > 1 or re.search(r"[ap]\.?m\b", texts[0]):
        return False
    fields = list(zip(*(re.findall(r"\d+", text) for text in texts), strict=True))
    if sum(len(set(field)) > 1 for field in fields) == 1:
        return True
    year_first = bool(fields) and all(re.fullmatch(_YEAR, year) for year in fields[0])
    # In 2024/28/12 the day comes before the month.
    months = len(fields) < 3 or all(int(month) <= 12 for month in fields[1])
    return (year_first and months) or bool(re.fullmatch(rf"{_CLOCK}(:\d\d)?", texts[0]))
