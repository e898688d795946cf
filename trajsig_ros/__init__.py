"""Track, describe, recognise and compare 3D motion."""

import pkgutil
from typing import Any

# The generated msg, srv and action packages exist only in colcon's install space. This finds them
# also when a checkout or a pip install comes earlier on the path.
__path__ = pkgutil.extend_path(__path__, __name__)
msg: Any
srv: Any
action: Any
