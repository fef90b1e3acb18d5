"""Short text, and tables for notebooks."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

ROWS = 20
_ITEMS = 8
_ITEM_WIDTH = 40


def count(number: int, one: str, many: str) -> str:
    """Return a number with its noun."""
    return f"{number:,} {one if number == 1 else many}"


def first_few(items: Iterable[object]) -> str:
    """List the first items, with an ellipsis if there are more."""
    texts = [_clip(str(item)) for item in islice(items, _ITEMS + 1)]
    return ", ".join(texts[:_ITEMS] + ["..."] * (len(texts) > _ITEMS))


def table(
    caption: str, columns: Sequence[str], rows: Sequence[Sequence[object]], total: int
) -> str:
    """Return HTML for the first `rows` out of `total`. Every cell stays text."""
    body = "".join(_row("td", row) for row in rows)
    if total > len(rows):
        body += f'<tr><td colspan="{len(columns)}">and {total - len(rows):,} more</td></tr>'
    # The classes keep MathJax from typesetting a name that has dollar signs.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
        f"<thead>{_row('th', columns)}</thead><tbody>{body}</tbody></table>"
    )


def _clip(text: str) -> str:
    return text if len(text) <= _ITEM_WIDTH else text[: _ITEM_WIDTH - 3] + "..."


def _row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
