"""The models' files. They come from Google's `mediapipe` wheel, which pip fetches on first use."""

import hashlib
import logging
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.io.paths import cache_folder

logger = logging.getLogger(__name__)

WHEEL = "mediapipe==0.10.21"
WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
# The wheel is only unpacked, so this one serves every machine.
_WHEEL_TAGS = ("--python-version=3.11", "--implementation=cp", "--platform=manylinux_2_28_x86_64")
SHA256 = {
    "palm_detection_full": "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54",
    "hand_landmark_full": "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",
    "pose_detection": "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    "pose_landmark_full": "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
}


def model_folder(given: str = "") -> Path:
    return Path(given or os.environ.get("TRAJSIG_MODELS") or cache_folder("landmarks")).expanduser()


def model_bytes(name: str, folder: Path) -> bytes:
    """One of the models. If `folder` lacks it, or has it damaged, all are fetched."""
    file = folder / f"{name}.tflite"
    if not (file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == SHA256[name]):
        _fetch(folder)
    return file.read_bytes()


def _fetch(folder: Path) -> None:
    logger.warning("fetching the landmark models (%s, 36 MB) into %s", WHEEL, folder)
    with tempfile.TemporaryDirectory() as scratch:
        # pip knows the user's index, proxy and certificates, and checks the hash.
        pinned = Path(scratch, "pinned.txt")
        pinned.write_text(f"{WHEEL} --hash=sha256:{WHEEL_SHA256}\n")
        options = ["--no-deps", "--only-binary=:all:", "--no-input", "--retries=1", *_WHEEL_TAGS]
        done = subprocess.run(
            [sys.executable, "-m", "pip", "download", *options, "-r", pinned, "-d", scratch],
            capture_output=True,
            text=True,
            cwd=scratch,
            check=False,
        )
        if done.returncode:
            lines = done.stderr.strip().splitlines() or ["it was stopped"]
            cause = next((line for line in lines if line.startswith("ERROR")), lines[-1])
            raise TrajsigError(
                f"pip could not fetch {WHEEL} for the landmark models ({cause.strip()}); on a "
                f"machine that is offline, copy that folder of another machine to {folder}"
            )
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for member in map(Path, wheel.namelist()):
                if member.suffix == ".tflite" and member.stem in SHA256:
                    with atomic_write(folder / member.name) as file:
                        file.write(wheel.read(member.as_posix()))
