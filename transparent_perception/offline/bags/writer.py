"""Write a ROS 2 bag that Humble and Jazzy both play as they are installed."""

import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer

from transparent_perception.messages.factory import Message
from transparent_perception.offline.bags.types import ros2_types

_VERSION = 8  # Humble can't read the QoS lists of version 9; and MCAP is an optional plugin there
_UNSET = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _UNSET, _UNSET, QosLiveliness.AUTOMATIC, _UNSET, False,
)  # fmt: skip


class _Database(Sqlite3Writer):
    def __init__(self, path: Path, _compression: object) -> None:
        # rosbags' own reads the path as a URI, which breaks on a folder named "run #2".
        self.path = path / f"{path.name}.db3"
        self.conn = sqlite3.connect(self.path, check_same_thread=False)
        self.conn.executescript(
            f"PRAGMA page_size = 65536; PRAGMA synchronous = OFF; {self.SQLITE_SCHEMA}"
        )
        self.cursor = self.conn.cursor()


class _Writer(Writer):
    STORAGE_PLUGINS = MappingProxyType({StoragePlugin.SQLITE3: _Database})


class BagWriter:
    """Each `write` is one transaction, so a full disk or a crash loses at most that one."""

    def __init__(self, folder: Path, latched: Iterable[str] = ()) -> None:
        self._writer, self._latched = _Writer(folder, version=_VERSION), set(latched)  # type: ignore[arg-type]
        self._writer.open()
        assert isinstance(self._writer.storage, _Database)
        self._database = self._writer.storage.conn
        self._connections: dict[str, Connection] = {}

    def write(self, time: int, messages: Mapping[str, Message]) -> None:
        """`messages` is by topic; `time` is when they count as recorded, in nanoseconds."""
        writer, types = self._writer, ros2_types()
        counts = dict(writer.counts)
        try:
            with self._database:
                for topic, message in messages.items():
                    kind = message.__msgtype__
                    if topic not in self._connections:
                        qos = [_LATCHED] if topic in self._latched else []
                        self._connections[topic] = writer.add_connection(
                            topic, kind, typestore=types, offered_qos_profiles=qos
                        )
                    writer.write(self._connections[topic], time, types.serialize_cdr(message, kind))
        except sqlite3.OperationalError as error:
            writer.counts, writer.connections = counts, writer.connections[: len(counts)]
            raise OSError(str(error)) from error

    def close(self) -> None:
        self._writer.close()
