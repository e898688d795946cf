"""Which of a bag's topics are a single camera, a stereo pair or an RGB-D camera."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.reader import Bag
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.images import colour_image, is_depth
from trajsig_ros.tracking.options import info_beside, sounds_registered
from trajsig_ros.tracking.recordings.sources import (
    IMAGE_TYPES,
    INFO_TYPE,
    MONO,
    RGBD,
    STEREO,
    topics_of,
    uncompressed,
)
from trajsig_ros.tracking.trackers import REGISTRATION_HELP

# A driver's first few images may be empty.
FIRST_IMAGES = 10


def first_message(bag: Bag, topic: str) -> Any:
    return next(bag.messages([topic])).data


def choose_images(
    bag: Bag, named: Sequence[str], kinds: Sequence[str], needs_hue: bool
) -> tuple[str, ...]:
    """The kind of tracker, one of `kinds`, and its image topics, including those `named`."""
    names = topics_of(bag, *IMAGE_TYPES)
    if len(named) < 2:
        spare = [n for n in names if n.endswith("debug_image") or n != uncompressed(n) in names]
        names = [name for name in names if name in named or name not in spare]
    else:
        names = list(named)
    firsts, problems = {}, {}
    for name in names:
        firsts[name], problems[name] = _first_usable(bag, name, needs_hue)
    depths = [name for name in names if is_depth(firsts[name])]
    problems = {name: problem for name, problem in problems.items() if name not in depths}
    colours = [name for name, problem in problems.items() if not problem]
    rgbd = [(RGBD, *pair) for pair in itertools.product(colours, depths)]
    likely = [option for option in rgbd if _matching(firsts, *option[1:])]
    stereo = [(STEREO, *pair) for pair in _stereo_pairs(bag, colours, bool(named))]
    options: list[tuple[str, ...]] = [
        option
        for option in stereo + (likely or ([] if stereo else rgbd))
        if option[0] in kinds and set(named) <= set(option)
    ]
    if MONO in kinds and (not options or (len(named) == 1 and named[0] in colours)):
        options = [(MONO, name) for name in colours if set(named) <= {name}]
    if len(options) > 1:
        choices = "; ".join(" ".join(f"--topic {t}" for t in topics) for _, *topics in options)
        raise TrajsigError(f"choose the cameras with one of: {choices}")
    if not options:
        causes = "".join(f"{name}: {problem}; " for name, problem in problems.items() if problem)
        needs = (
            "an image stream"
            if MONO in kinds
            else "two colour streams, or colour and depth, or else --landmarks"
        )
        raise TrajsigError(f"{causes}tracking needs {needs}; the bag has {bag.contents()}")
    return options[0]


def info_topic(bag: Bag, image_topic: str) -> str:
    """The CameraInfo beside an image topic, or else the one whose name is most like it."""
    infos = topics_of(bag, INFO_TYPE)
    if not infos:
        raise TrajsigError(f"no CameraInfo for {image_topic}; give --calibration")
    words = set(re.split("[/_]", image_topic))
    return max(
        infos,
        key=lambda name: (
            name == info_beside(image_topic),
            len(words & set(re.split("[/_]", name))),
            "depth" not in name,
        ),
    )


def has_colours_lens(bag: Bag, colour_info: str, depth_topic: str) -> bool:
    """Whether depth has a CameraInfo of its own that shows it to be registered; raises if not."""
    names = colour_info, info_beside(depth_topic)
    if names[0] == names[1] or not set(names) <= set(topics_of(bag, INFO_TYPE)):
        return False
    colour, depth = (first_message(bag, name) for name in names)
    if not np.any(depth.k if hasattr(depth, "k") else depth.K):
        return False
    colour, depth = Camera.from_info(colour), Camera.from_info(depth)
    lenses = (colour.matrix, colour.projection[:, :3])
    if not any(np.allclose(depth.matrix, lens, rtol=0.005) for lens in lenses):
        raise TrajsigError(
            f"depth is not registered to colour: {names[1]} has another K than {names[0]}; "
            + REGISTRATION_HELP
        )
    return True


def _first_usable(bag: Bag, topic: str, needs_hue: bool) -> tuple[Any, str]:
    """One of the topic's first images; and if none has colours, why not."""
    for message in itertools.islice(bag.messages([topic]), FIRST_IMAGES):
        try:
            if not is_depth(message.data):
                colour_image(message.data, needs_hue=needs_hue)
            return message.data, ""
        except TrajsigError as error:
            problem = str(error)
    return message.data, problem


def _matching(firsts: Mapping[str, Any], colour: str, depth: str) -> bool:
    same_frame = firsts[colour].header.frame_id == firsts[depth].header.frame_id
    return "right" not in colour and (same_frame or sounds_registered(depth))


def _stereo_pairs(bag: Bag, colours: list[str], in_order: bool) -> list[tuple[str, str]]:
    mirrored = {name: name.replace("left", "right").replace("Left", "Right") for name in colours}
    pairs = [(name, other) for name, other in mirrored.items() if name != other in colours]
    if pairs or len(colours) != 2:
        return pairs
    first, second = colours if in_order else sorted(colours)
    if not topics_of(bag, INFO_TYPE):
        return [(first, second)]
    infos = [info_topic(bag, name) for name in (first, second)]
    if infos[0] == infos[1] and not in_order:
        return []
    here, there = (Camera.from_info(first_message(bag, info)).centre[0] for info in infos)
    return [(second, first) if here > there else (first, second)]
