"""Reading a bag file that has no usable index, as a crash leaves it, from front to back.

Each scan yields the messages in file order and raises where the file stops making sense.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from lz4.frame import LZ4FrameDecompressor
from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.rosbag1.reader import Header, RecordType
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A damaged length field must not be taken as a request for that much memory.
MAX_RECORD_BYTES = 1 << 29

_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
_ENCODINGS = {"ros2msg": MessageDefinitionFormat.MSG, "ros2idl": MessageDefinitionFormat.IDL}
_MCAP_FOOTER, _MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = range(2, 7)


class Channel(NamedTuple):
    topic: str
    type: str
    definition: MessageDefinition


# A serialised message with its record time in nanoseconds.
Record = tuple[Channel, int, bytes]


def scan_mcap(path: Path) -> Iterator[Record]:
    schemas = {0: ("", _definition("", ""))}
    channels: dict[int, Channel] = {}
    with path.open("rb") as file:
        file.seek(8)
        for kind, body in _mcap_records(file):
            if kind == _MCAP_SCHEMA:
                key, name, encoding = _number(body, "<H"), _text(body), _text(body)
                schemas[key] = name, _definition(encoding, _text(body))
            elif kind == _MCAP_CHANNEL:
                key, schema = _number(body, "<H"), _number(body, "<H")
                channels[key] = Channel(_text(body), *schemas[schema])
            elif kind == _MCAP_MESSAGE:
                key, _, time, _ = struct.unpack("<HIQQ", body.read(22))
                yield channels[key], time, body.read()


def _mcap_records(file: BinaryIO) -> Iterator[tuple[int, BinaryIO]]:
    while (kind := file.read(1)) and kind[0] != _MCAP_FOOTER:
        size = _number(file, "<Q")
        if kind[0] == _MCAP_CHUNK:
            file.read(28)
            compression = _text(file)
            yield from _mcap_records(_unpacked(file, _number(file, "<Q"), compression))
        else:
            yield kind[0], BytesIO(_exactly(file, size))


def scan_ros1(path: Path) -> Iterator[Record]:
    channels: dict[int, Channel] = {}
    with path.open("rb") as file:
        file.readline(16)
        for header, body in ros1_records(file):
            if header.get_uint8("op") == RecordType.CONNECTION:
                details = Header.read(BytesIO(struct.pack("<I", len(body)) + body))
                channels[header.get_uint32("conn")] = Channel(
                    header.get_string("topic"),
                    normalize_msgtype(details.get_string("type")),
                    _definition("ros2msg", details.get_string("message_definition")),
                )
            elif header.get_uint8("op") == RecordType.MSGDATA:
                yield channels[header.get_uint32("conn")], header.get_time("time"), body


def ros1_records(file: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    while length := file.read(4):
        header = Header.read(BytesIO(length + _exactly(file, int.from_bytes(length, "little"))))
        size = _number(file, "<I")
        if header.get_uint8("op") == RecordType.CHUNK:
            # The recorder fills in a chunk's size when it closes the chunk.
            size = size or MAX_RECORD_BYTES >> 3
            yield from ros1_records(_unpacked(file, size, header.get_string("compression")))
        else:
            yield header, _exactly(file, size)


def sqlite_distribution(path: Path) -> str:
    with closing(_opened(path)) as database:
        if not database.execute("PRAGMA table_info(schema)").fetchall():
            return ""
        return str(database.execute("SELECT max(ros_distro) FROM schema").fetchone()[0])


def _opened(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
    # Without this, SQLite refuses a file that is shorter than its header says.
    database.execute("PRAGMA writable_schema = ON")
    return database


def scan_sqlite(path: Path) -> Iterator[Record]:
    with closing(_opened(path)) as database:
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            query = "SELECT topic_type, encoding, encoded_message_definition"
            rows = database.execute(f"{query} FROM message_definitions")
            definitions = {name: _definition(encoding, text) for name, encoding, text in rows}
        channels = {
            key: Channel(topic, name, definitions.get(name, _definition("", "")))
            for key, topic, name in database.execute("SELECT id, name, type FROM topics")
        }
        for key, time, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield channels[key], int(time), data


def _definition(encoding: str, text: str) -> MessageDefinition:
    return MessageDefinition(_ENCODINGS.get(encoding, MessageDefinitionFormat.NONE), text)


def _unpacked(file: BinaryIO, size: int, compression: str) -> BinaryIO:
    """As much of a chunk as is there."""
    data = file.read(min(size, MAX_RECORD_BYTES))
    if compression not in ("", "none"):
        data = _DECOMPRESSORS[compression]().decompress(data, MAX_RECORD_BYTES)
    return BytesIO(data)


def _exactly(file: BinaryIO, size: int) -> bytes:
    if size > MAX_RECORD_BYTES or len(data := file.read(size)) < size:
        raise EOFError("a record is cut short")
    return data


def _number(file: BinaryIO, layout: str) -> int:
    return int(struct.unpack(layout, file.read(struct.calcsize(layout)))[0])


def _text(file: BinaryIO) -> str:
    return _exactly(file, _number(file, "<I")).decode()
