"""How much input is read. Streamed replay has no limit on length."""

from trajsig_ros.errors import TrajsigError

MAX_POINTS = 2_000
# Samples times points of one recording in memory: 24 hours of three points at 30 Hz fit.
MAX_POSITIONS = 10_000_000
MAX_LINE_CHARACTERS = 1_000_000
MAX_COLUMNS = 20_000
MAX_TITLE_CHARACTERS = 300
MAX_ARCHIVE_BYTES = 1 << 30


def check_size(samples: int, points: int) -> None:
    if points > MAX_POINTS:
        raise TrajsigError(f"{points:,} points are over the limit of {MAX_POINTS:,}; export fewer")
    if samples * points > MAX_POSITIONS:
        raise TrajsigError(
            f"it is over the limit of {MAX_POSITIONS:,} positions (samples times points) for one "
            "recording in memory; split it. trajsig replay takes any length"
        )
