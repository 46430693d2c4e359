"""Fixtures and settings for all the tests."""

import os

import pytest
from hypothesis import HealthCheck, settings

from tests.engine.harness import INSTRUCTION_SETS, using

# SKDNN_EXAMPLES sets how many examples a property test draws.
settings.register_profile(
    "skdnn",
    max_examples=int(os.environ.get("SKDNN_EXAMPLES", "100")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("skdnn")


@pytest.fixture(params=INSTRUCTION_SETS)
def instruction_set(request):
    """Each instruction set that this processor has, made the active one for new models."""
    with using(request.param) as active:
        yield active


@pytest.fixture
def with_bfloat16(instruction_set):
    if not instruction_set.has_bfloat16:
        pytest.skip("needs AVX-512 with BF16")
