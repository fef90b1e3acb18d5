"""From draws to answers: alignment, point estimates, co-assignment, diagnostics, prediction."""

from .diagnostics import Diagnostics
from .posterior import Posterior
from .summary import ESTIMATES, Summary, check_estimate, summarise

__all__ = ["ESTIMATES", "Diagnostics", "Posterior", "Summary", "check_estimate", "summarise"]
