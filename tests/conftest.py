import warnings
from functools import partial

import pytest

pytest.register_assert_rewrite("fit_helpers")

from fit_helpers import BRIEF, ENTRY_POINTS, MODELS  # noqa: E402 (must follow the registration)


@pytest.fixture(params=ENTRY_POINTS)
def entry(request):
    """Each entry point, seeded."""
    return partial(ENTRY_POINTS[request.param], seed=1)


@pytest.fixture(params=MODELS)
def fit(request, entry):
    """Each entry point with each model, seeded."""
    return partial(entry, model=request.param)


@pytest.fixture
def brief(fit, _may_warn):
    """The same with few sweeps."""
    return partial(fit, **BRIEF)


@pytest.fixture
def _may_warn():
    """Allow a fit's own two warnings. A mark could not, since the module's marks override it."""
    warnings.filterwarnings("ignore", "K is|The chains disagree")
