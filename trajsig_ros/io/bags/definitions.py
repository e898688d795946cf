"""Message definitions: those a bag carries, the standard ones and this package's own."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from trajsig_ros.io.messages import SAMPLE_TYPE

_PACKAGE = Path(__file__).resolve().parents[2]
_MIGRATIONS: dict[str, object] = {}
_IDL_SEPARATOR = "=" * 80 + "\nIDL: "
# Zeros after a Sample from an earlier release read as the empty fields that it has gained since.
_ADDED_FIELDS = bytes(16)


def decoder(
    type_name: str, definition: MessageDefinition, ros1: bool, distribution: str
) -> Callable[[bytes], Any]:
    """By the bag's own definition or, if it has none, that of the distribution that wrote it."""
    if ros1:
        types = recorded_types(type_name, definition)
        return lambda raw: types.deserialize_ros1(raw, type_name)
    if type_name == SAMPLE_TYPE:
        return _decode_sample
    if definition.data:
        types = recorded_types(type_name, definition)
    else:
        # Bags name their distribution from Humble on, which is also when Marker gained fields.
        types = standard_types(type_name, Stores.ROS2_JAZZY if distribution else Stores.ROS2_FOXY)
    return lambda raw: types.deserialize_cdr(raw, type_name)


def current_cdr(raw: bytes, type_name: str, definition: MessageDefinition, ros1: bool) -> bytes:
    """A recorded message as this release's nodes expect it."""
    if ros1:
        return _ros1_to_cdr(raw, type_name, definition)
    return bytes(raw) + _ADDED_FIELDS if type_name == SAMPLE_TYPE else raw


def _decode_sample(raw: bytes) -> Any:
    """Unlike `deserialize_cdr`, this does not mind zeros that are left over."""
    types = standard_types(SAMPLE_TYPE)
    message = types.get_msgdef(SAMPLE_TYPE)
    decode = message.deserialize_cdr_le if raw[1] else message.deserialize_cdr_be
    return decode(bytes(raw[4:]) + _ADDED_FIELDS, 0, message.cls, types)[0]


@lru_cache(maxsize=64)
def standard_types(type_name: str, distribution: Stores = Stores.ROS2_JAZZY) -> Typestore:
    """A store that knows the standard messages and, if `type_name` is one, this package's."""
    store = get_typestore(distribution)
    if type_name.startswith("trajsig_ros/"):
        installed = _PACKAGE / "definitions"
        for file in (installed if installed.is_dir() else _PACKAGE.parent / "msg").glob("*.msg"):
            store.register(
                get_types_from_msg(file.read_text("utf-8"), f"trajsig_ros/msg/{file.stem}")
            )
    return store


@lru_cache(maxsize=64)
def recorded_types(type_name: str, definition: MessageDefinition) -> Typestore:
    """A store for this one definition, so that one that cannot be parsed spoils no other."""
    if definition.format == MessageDefinitionFormat.MSG:
        types = get_types_from_msg(definition.data, type_name)
    else:
        types = {}
        first, *parts = definition.data.split(_IDL_SEPARATOR)
        for text in [part.partition("\n")[2] for part in parts] or [first]:
            types.update(get_types_from_idl(text))
    store = get_typestore(Stores.EMPTY)
    store.register(types)
    return store


def _ros1_to_cdr(raw: bytes, type_name: str, definition: MessageDefinition) -> bytes:
    """A standard ROS 1 message as ROS 2 sends it, which for some types has other fields."""
    from rosbags.convert.converter import migrate_bytes

    types = recorded_types(type_name, definition), standard_types(type_name)
    return bytes(
        migrate_bytes(*types, type_name, type_name, _MIGRATIONS, raw, src_is2=False, dst_is2=True)
    )
