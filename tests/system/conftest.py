import pytest

from support import JDKS, Jdk, newest_per_feature


def pytest_make_parametrize_id(val):
    return val.name if isinstance(val, Jdk) else None


@pytest.fixture(params=JDKS)
def jdk(request):
    """Runs a test on every JDK."""
    return request.param


@pytest.fixture(params=newest_per_feature())
def release(request):
    """Runs a test on one JDK of each feature release."""
    return request.param


@pytest.fixture(scope="session")
def any_jdk():
    """One JDK, for a test of something that does not depend on which."""
    return next(jdk for jdk in JDKS if jdk.is_system and jdk.feature >= 11)
