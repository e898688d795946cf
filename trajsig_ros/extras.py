"""The check before work that needs an optional library."""

from importlib.util import find_spec

from trajsig_ros.errors import TrajsigError


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Refuse `purpose` unless `module`, of requirements/extra-`extra`.txt, is installed."""
    if find_spec(module) is None:
        raise TrajsigError(
            f"{purpose} needs {module}, of the extra [{extra}]: pip install 'trajsig_ros[{extra}]'"
        )
