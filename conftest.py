"""For the tests and the docstrings' examples alike."""

import pytest
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before it can be limited.
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIMLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """Test processes fill the cores, and their BLAS threads would only wait for each other."""
    with threadpool_limits(1):
        yield
