"""Where one subscription's reader stands, as text. docs/formats.md has the format."""

import base64
import re
import zlib
from typing import NamedTuple

from livegrid._core.progress import Position
from livegrid.errors import InvalidArgumentError, excerpt

_PREFIX = "lq1."
_BODY = re.compile(r"lq1\.(?:(\d{1,20})\.(\d{1,20}(?:-\d{1,20})*)\.([\w-]+)\.)?", re.ASCII)


class ResumePoint(NamedTuple):
    position: Position | None
    """None while the reader's rows are incomplete, and so would have to be reset."""
    binding: bytes

    def to_token(self) -> str:
        body = _PREFIX
        if self.position and self.binding:
            sequences = "-".join(map(str, self.position.sequences))
            binding = base64.urlsafe_b64encode(self.binding).decode().rstrip("=")
            body += f"{self.position.history}.{sequences}.{binding}."
        return body + _checksum(body)

    @classmethod
    def from_token(cls, token: str) -> "ResumePoint":
        """Blanks around it are ignored, such as the line end of a file."""
        if not isinstance(token, str) or not (token := token.strip()).startswith(_PREFIX):
            raise InvalidArgumentError(
                f"{excerpt(token)} is not a resume token of this library, which starts {_PREFIX!r}"
            )
        parts = _BODY.fullmatch(token[:-8])
        if not parts or _checksum(parts[0]) != token[-8:]:
            raise InvalidArgumentError("the resume token is damaged")
        history, sequences, binding = parts.groups()
        if history is None:
            return cls(None, b"")
        position = Position(int(history), tuple(map(int, sequences.split("-"))))
        return cls(position, base64.urlsafe_b64decode(binding + "=="))


def _checksum(body: str) -> str:
    return f"{zlib.crc32(body.encode()):08x}"
