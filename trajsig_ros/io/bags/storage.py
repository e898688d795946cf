"""The files of a bag, as serialised messages. Reading never changes them."""

import heapq
import logging
import re
import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from io import BytesIO
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw
from rosbags import rosbag1, rosbag2

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.salvage import (
    MAX_RECORD_BYTES,
    Channel,
    Record,
    ros1_records,
    scan_mcap,
    scan_ros1,
    scan_sqlite,
    sqlite_distribution,
    zstd,
)

logger = logging.getLogger(__name__)

_SCANS = {".bag": scan_ros1, ".mcap": scan_mcap, ".db3": scan_sqlite}
_MAGIC = {b"#ROSBAG": ".bag", b"\x89MCAP0\r": ".mcap", b"SQLite ": ".db3"}
# What rosbags, SQLite and the decompressors raise for damaged bytes. lz4's is a RuntimeError.
DAMAGE = (
    *(rosbag1.ReaderError, rosbag2.ReaderError, apsw.Error, sqlite3.Error, zstd.ZstdError),
    *(struct.error, AssertionError, EOFError, LookupError, MemoryError, OSError, OverflowError),
    *(RuntimeError, TypeError, ValueError),
)
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class StorageFile:
    """One MCAP, SQLite or ROS 1 file: read by its index, or scanned if that is of no use."""

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.path = path
        self.counts: Counter[Channel] = Counter()
        self._resources = resources
        self._reader: Any = None
        self._source, self._kind = self._readable(path)
        self.ros1 = self._kind == ".bag"
        try:
            self._open_index()
        except DAMAGE as error:
            self._count_by_scanning(error)

    @cached_property
    def distribution(self) -> str:
        """The ROS 2 distribution that wrote it. Empty for SQLite from before Humble."""
        return sqlite_distribution(self._source) if self._kind == ".db3" else "unknown"

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages of these topics, with a warning if there are fewer than declared."""
        for channel, time, data in self._stored(topics):
            if not self.ros1 and isinstance(data, bytes) and data.startswith(_ZSTD_MAGIC):
                # One that is damaged stays as it is, and is counted when it fails to decode.
                with suppress(zstd.ZstdError):
                    data = zstd.ZstdDecompressor().decompress(data, MAX_RECORD_BYTES)
            yield channel, time, data

    def _stored(self, topics: Collection[str]) -> Iterator[Record]:
        declared = sum(count for channel, count in self.counts.items() if channel.topic in topics)
        read, cause = 0, "its index is wrong"
        if self._reader and declared:
            try:
                for record in self._indexed(topics):
                    read += 1
                    yield record
            except DAMAGE as error:
                cause = str(error) or type(error).__name__
        if read < declared:
            # Some writers leave out the part of the index that rosbags relies on.
            skip = read
            for record in self._scanned():
                if record[0].topic in topics and (skip := skip - 1) < 0:
                    read += 1
                    yield record
        if read < declared:
            logger.warning(
                "%s: damaged (%s); read %d of its %d messages", self.path, cause, read, declared
            )

    def _readable(self, path: Path) -> tuple[Path, str]:
        """The file itself if rosbags can open it where it is, else a stand-in; and its kind."""
        with path.open("rb") as file:
            magic = file.read(7)
        if magic.startswith(_ZSTD_MAGIC):
            plain = self._scratch() / path.stem
            # What comes before the damage is kept, and then found to lack its index.
            damage = suppress(EOFError, zstd.ZstdError)
            with zstd.open(path) as packed, plain.open("wb") as out, damage:
                out.writelines(iter(lambda: packed.read1(1 << 20), b""))
            return self._readable(plain)
        if magic not in _MAGIC:
            cause = (
                "it does not start as MCAP, SQLite or ROS 1 files do" if magic else "it is empty"
            )
            raise TrajsigError(f"{self.path}: not a bag file: {cause}")
        kind = _MAGIC[magic]
        journals = [path.with_name(path.name + end) for end in ("-wal", "-journal")]
        if journals := [file for file in journals if file.exists() and file.stat().st_size]:
            return self._with_journals(path, journals), kind
        # rosbags goes by the suffix, and puts an SQLite file's path into a URI unescaped.
        if path.suffix != kind or re.search("[?#%]", str(path)):
            link = self._scratch() / f"bag{kind}"
            link.symlink_to(path.resolve())
            return link, kind
        return path, kind

    def _with_journals(self, path: Path, journals: list[Path]) -> Path:
        """A copy into which SQLite has folded the newest messages, which a crash left beside it."""
        logger.warning("%s: was not closed; reading it together with its journal", self.path)
        copy = self._scratch() / "bag.db3"
        for file in (path, *journals):
            shutil.copyfile(file, f"{copy}{file.name.removeprefix(path.name)}")
        with suppress(sqlite3.Error), closing(sqlite3.connect(copy)) as database:
            database.execute("PRAGMA journal_mode = DELETE")
        return copy

    def _scratch(self) -> Path:
        return Path(self._resources.enter_context(TemporaryDirectory(prefix="trajsig-")))

    def _open_index(self) -> None:
        reader: Any = (_ChunkwiseReader if self.ros1 else rosbag2.Reader)(self._source)
        self._resources.enter_context(reader)
        for connection in reader.connections:
            self.counts[_channel(connection)] += connection.msgcount
        self.span = (reader.start_time, reader.end_time - 1)
        self._reader = reader

    def _count_by_scanning(self, cause: Exception) -> None:
        self.counts.clear()
        start, end = 1 << 63, 0
        for channel, time, _ in self._scanned():
            self.counts[channel] += 1
            start, end = min(start, time), max(end, time)
        self.span = (start, end)
        if not self.counts:
            raise TrajsigError(f"{self.path}: damaged, and no message can be recovered ({cause})")
        logger.warning(
            "%s: cut short or damaged; recovered %d messages", self.path, self.counts.total()
        )

    def _indexed(self, topics: Collection[str]) -> Iterator[Record]:
        wanted = [item for item in self._reader.connections if item.topic in topics]
        channels = {connection.id: _channel(connection) for connection in wanted}
        for connection, time, data in self._reader.messages(wanted):
            yield channels[connection.id], time, data

    def _scanned(self) -> Iterator[Record]:
        # The scan ends where the damage begins; the callers report what that cost.
        with suppress(*DAMAGE):
            yield from _SCANS[self._kind](self._source)


class _ChunkwiseReader(rosbag1.Reader):
    """Goes by the index of chunks. That of messages would take memory for each one in the bag."""

    def read_index_data(self, pos: int, indexes: Any) -> None:
        pass

    def open(self) -> None:
        super().open()
        counts: Counter[int] = Counter()
        for info in self.chunk_infos:
            counts.update(info.connection_counts)
        self.connections = [item._replace(msgcount=counts[item.id]) for item in self.connections]

    def messages(self, connections: Any = (), start: Any = None, stop: Any = None) -> Any:
        wanted = {connection.id: connection for connection in connections}
        chunks = [
            self._messages_of(info, wanted)
            for info in self.chunk_infos
            if wanted.keys() & info.connection_counts
        ]
        return (message for message in heapq.merge(*chunks, key=itemgetter(1)) if message[0])

    def _messages_of(self, info: Any, wanted: dict[int, Any]) -> Iterator[tuple[Any, int, bytes]]:
        # This placeholder keeps the chunk unread until the merge has come to its time.
        yield None, info.start_time, b""
        assert self.bio
        chunk = self.chunks[info.pos]
        self.bio.seek(chunk.datapos)
        records = ros1_records(BytesIO(chunk.decompressor(self.bio.read(chunk.datasize))))
        messages = [
            (wanted[key], header.get_time("time"), data)
            for header, data in records
            if "time" in header and (key := header.get_uint32("conn")) in wanted
        ]
        yield from sorted(messages, key=itemgetter(1))


def _channel(connection: Any) -> Channel:
    return Channel(connection.topic, connection.msgtype, connection.msgdef)
