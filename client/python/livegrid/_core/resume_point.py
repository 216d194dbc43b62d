"""Where one subscription's reader stands, as text. docs/formats.md has the format."""

import base64
import re
import zlib
from typing import NamedTuple

from livegrid._core.progress import Position
from livegrid.errors import InvalidArgumentError, excerpt

_PREFIX = "lg1."
_BODY = re.compile(
    r"lg1\.(?:(\d{1,20})\.(\d{1,20}(?:-\d{1,20})*)\.((?:\d{1,10}~[\w-]+\.)*))?", re.ASCII
)


class ResumePoint(NamedTuple):
    position: Position | None
    """None while the reader's rows are incomplete, and so would have to be reset."""
    binding: bytes

    def to_token(self) -> str:
        body = _PREFIX
        if self.position and self.binding:
            sequences = "-".join(map(str, self.position.sequences))
            binding = base64.urlsafe_b64encode(self.binding).decode().rstrip("=")
            body += f"{self.position.history}.{sequences}.1~{binding}."
        return body + _checksum(body)

    @classmethod
    def from_token(cls, token: str) -> "ResumePoint":
        """Blanks around it are ignored, such as the line end of a file."""
        if not isinstance(token, str) or not (token := token.strip()).startswith(_PREFIX):
            if version := isinstance(token, str) and re.match(r"lg(\d{1,9})\.", token):
                raise InvalidArgumentError(
                    f"the resume token has version {version[1]}; this library reads version 1"
                )
            raise InvalidArgumentError(f"{excerpt(token)} is not a resume token")
        parts = _BODY.fullmatch(token[:-8])
        if not parts or _checksum(parts[0]) != token[-8:]:
            raise InvalidArgumentError("the resume token is damaged")
        history, sequences, listed = parts.groups("")
        bindings = re.findall(r"~(.+?)\.", listed)
        if len(bindings) != 1:  # Nothing tells which of several is this query's.
            return cls(None, b"")
        position = Position(int(history), tuple(map(int, sequences.split("-"))))
        return cls(position, base64.urlsafe_b64decode(bindings[0] + "=="))


INCOMPLETE = ResumePoint(None, b"")
"""Safe for any reader, since it leads to a Reset."""


def _checksum(body: str) -> str:
    return f"{zlib.crc32(body.encode()):08x}"
