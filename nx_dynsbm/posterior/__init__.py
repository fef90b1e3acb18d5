"""From draws to answers: alignment, point estimates, co-assignment, diagnostics, prediction."""

from .diagnostics import Diagnostics
from .posterior import Posterior
from .summary import ESTIMATES, Summary, summarise

__all__ = ["ESTIMATES", "Diagnostics", "Posterior", "Summary", "summarise"]
