"""Message definitions: those a bag carries, the standard ones and this package's own."""

from functools import lru_cache
from pathlib import Path

from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

_PACKAGE = Path(__file__).resolve().parents[1]
_MIGRATIONS: dict[str, object] = {}
_IDL_SEPARATOR = "=" * 80 + "\nIDL: "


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


def ros1_to_cdr(raw: bytes, type_name: str, definition: MessageDefinition) -> bytes:
    """A standard ROS 1 message as ROS 2 sends it, which for some types has other fields."""
    from rosbags.convert.converter import migrate_bytes

    types = recorded_types(type_name, definition), standard_types(type_name)
    return bytes(
        migrate_bytes(*types, type_name, type_name, _MIGRATIONS, raw, src_is2=False, dst_is2=True)
    )
