import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.extras import require_extra


def test_only_a_missing_library_is_refused_and_its_extra_is_named():
    require_extra("tables", "json", "reading")
    with pytest.raises(TrajsigError, match=r"^reading needs not_here.*'trajsig_ros\[tables\]'$"):
        require_extra("tables", "not_here", "reading")
