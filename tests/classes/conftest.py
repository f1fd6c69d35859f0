import runpy

import pytest

from keelback import config


@pytest.fixture(scope="module")
def plain(request):
    """The test module's names, with its jitclasses left as plain classes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(config, "DISABLE_JIT", True)
        return runpy.run_path(request.module.__file__, run_name=request.module.__name__)


@pytest.fixture
def compare(check, plain):
    """Like `check`, for a top-level function, which Python runs on plain classes."""
    return lambda function, *args: check(function, *args, reference=plain[function.__name__])
