"""The host's side of `hdl.link.framing`."""

import zlib

from ...hdl.link.protocol import CHECK_BYTES, ESCAPE, FLAG, FLIP, PAYLOAD_BYTES, STATUS_BYTES

_FLAG, _ESCAPE = bytes([FLAG]), bytes([ESCAPE])
_ESCAPED_FLAG, _ESCAPED_ESCAPE = bytes([ESCAPE, FLAG ^ FLIP]), bytes([ESCAPE, ESCAPE ^ FLIP])
_LONGEST = 2 * (STATUS_BYTES + PAYLOAD_BYTES + CHECK_BYTES)


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(CHECK_BYTES, "little")


def frame(*bodies: bytes) -> bytes:
    """The first flag ends whatever noise came before."""
    escaped = [
        (body + _checksum(body)).replace(_ESCAPE, _ESCAPED_ESCAPE).replace(_FLAG, _ESCAPED_FLAG)
        for body in bodies
    ]
    return _FLAG.join([b"", *escaped, b""]) if bodies else b""


class FrameReader:
    """Finds the frames in bytes that arrive in any pieces."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes | None]:
        """The body of each frame that has now ended, or None for one that is damaged."""
        *ended, unfinished = (self._unfinished + data).split(_FLAG)
        self._unfinished = unfinished[: _LONGEST + 1]
        return [self._check(escaped) for escaped in ended if escaped]

    @staticmethod
    def _check(escaped: bytes) -> bytes | None:
        whole = escaped.replace(_ESCAPED_FLAG, _FLAG).replace(_ESCAPED_ESCAPE, _ESCAPE)
        body = whole[:-CHECK_BYTES]
        return body if whole[-CHECK_BYTES:] == _checksum(body) else None
