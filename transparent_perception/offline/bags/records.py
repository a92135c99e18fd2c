"""A message as a bag stores it."""

from collections.abc import Callable
from typing import NamedTuple

import zstandard

from transparent_perception.errors import UserError
from transparent_perception.messages.factory import Message, full_name
from transparent_perception.offline.bags.types import deserialize

_LARGEST_MESSAGE = 2**29  # bytes: 64 megapixels of 16-bit RGBA


class Record(NamedTuple):
    topic: str
    kind: str  # the type's name, as the file spells it
    time: int  # when it was recorded, in nanoseconds
    data: bytes
    ros1: bool
    translate: Callable[[Message], Message] | None = None  # into what ROS's conventions ask for


def message_of(record: Record) -> Message:
    data = record.data
    if not record.ros1 and data[:4] == zstandard.FRAME_HEADER:  # CDR never starts like this
        try:
            if zstandard.frame_content_size(data) > _LARGEST_MESSAGE:
                raise UserError("the message unpacks to over 512 MiB")
            data = zstandard.decompress(data, _LARGEST_MESSAGE)
        except zstandard.ZstdError as error:
            raise UserError(f"the message is damaged ({error})") from error
    message = deserialize(data, full_name(record.kind), record.ros1)
    return record.translate(message) if record.translate else message
