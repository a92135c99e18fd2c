"""Any bag: ROS 1 or 2, a folder or a file, split, compressed, without metadata, or cut off."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import zstandard

from transparent_perception.errors import UserError
from transparent_perception.messages.factory import full_name
from transparent_perception.offline.bags.names import (
    STORAGE_SUFFIXES,
    natural_order,
    storage_suffix,
)
from transparent_perception.offline.bags.realsense import SdkFile, is_from_sdk
from transparent_perception.offline.bags.records import Record
from transparent_perception.offline.bags.storage import (
    Index,
    McapFile,
    Ros1File,
    SqliteFile,
    Storage,
)

_STORAGES: dict[str, Callable[[Path], Storage]] = dict(
    zip(STORAGE_SUFFIXES, (SqliteFile, McapFile, Ros1File), strict=True)
)


class Bag:
    """`damage` says, by file, what could not be read. All before that point is still given."""

    def __init__(self, path: Path, files: list[Path]) -> None:
        self.path = path
        self.damage: dict[Path, str] = {}
        self._unpacked = tempfile.TemporaryDirectory(prefix="transparent_perception_")
        self._storages = {file: self._open(file) for file in sorted(files, key=natural_order)}
        self.topics: dict[str, str] = {}  # each one's type
        self.counts: Counter[str] = Counter()
        for file in self._storages:
            if is_from_sdk(index := self._index(file)):
                self._storages[file] = SdkFile(self._storages[file], index)
                index = self._storages[file].index()
            for (topic, kind), count in index.items():
                self.topics[topic] = full_name(kind)
                self.counts[topic] += count
        if self.damage and not self.topics:
            raise UserError(
                f"Cannot read the bag {path}: {next(iter(self.damage.values()))}. Copy it again."
            )

    def close(self) -> None:
        self._unpacked.cleanup()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for file in self._storages:
            yield from self._readable(file, topics)

    def _open(self, file: Path) -> Storage:
        kind = _STORAGES[storage_suffix(file) or ""]
        if file.suffix.lower() != ".zstd":
            return kind(file)
        plain = Path(self._unpacked.name) / file.stem
        try:
            with zstandard.open(file, "rb") as packed, plain.open("wb") as out:
                shutil.copyfileobj(packed, out)
        except zstandard.ZstdError as error:
            self.damage[file] = str(error)
        except OSError as error:
            raise UserError(
                f"Cannot unpack {file}: {error}. Set TMPDIR to a folder with room for it."
            ) from error
        return kind(plain)

    def _index(self, file: Path) -> Index:
        try:
            return self._storages[file].index()
        except Exception:  # whatever broke the index, the messages may be there
            index = Counter((record.topic, record.kind) for record in self._readable(file, None))
            if isinstance(self._storages[file], Ros1File):
                self.damage.setdefault(file, "it has no index, so its recording was cut off")
            return index

    def _readable(self, file: Path, topics: Collection[str] | None) -> Iterator[Record]:
        try:
            yield from self._storages[file].records(topics)
        except Exception as error:  # three libraries and their decompressors, given arbitrary bytes
            self.damage[file] = f"it is cut off or damaged ({str(error) or type(error).__name__})"
