"""The host's side of the link's protocol, with no port and no clock."""

import secrets
from struct import Struct

from ...hdl.link.protocol import CHECK_BYTES, PAYLOAD_BYTES, POSITION_BITS, Request, Status
from .frames import FrameReader, frame

_REQUEST, _STATUS = Struct("<BBHH"), Struct("<BBHHH")  # tag, flags, then the positions
_OPEN, _REWIND = (Request.const({name: 1}).as_bits() >> 8 for name in ("open", "rewind"))
_OPENED, _LINKED, _BUSY = (
    Status.const({name: 1}).as_bits() >> 8 for name in ("open", "linked", "busy")
)
_BUFFER_SHIFT = Status.as_shape()["buffer"].offset - 8
_TAGS, _POSITIONS = 256, 1 << POSITION_BITS


def _ahead(position: int, of: int) -> int:
    """How far a wrapped position lies beyond a whole one; negative if it lies behind."""
    return (position - of + _POSITIONS // 2) % _POSITIONS - _POSITIONS // 2


class Session:
    """Go-back-N in both directions. `requests` gives bytes for the line; `receive` takes its own.

    The line keeps bytes in order, so a status that echoes a frame's tag but lacks its bytes proves
    that they were lost. Nothing is sent again on a guess: after a silence, `poll` only asks.
    """

    def __init__(self) -> None:
        self.opened = False
        self.was_reset = False
        self.busy = False
        self.unconfirmed = bytearray()  # append what is to be sent
        self.replies = bytearray()  # remove what has been used
        self.statuses = 0
        self.retries = 0

        self._reader = FrameReader()
        self._tag = secrets.randbelow(_TAGS)  # unlike an earlier host's, most likely
        self._asking = True
        self._leftovers = 0  # frames for an earlier host, which a slow board must first get through
        # Bytes to the board.
        self._confirmed = self._sent = self._limit = 0
        self._sent_by = [0] * _TAGS
        self._resent_from = 0  # a tag: older statuses tell of a loss that has been dealt with
        # Words from the board.
        self._received = self._reported = 0
        self._rewinding = False
        self._rewound_from = 0

    @property
    def progress(self) -> int:
        """Grows whenever anything has moved."""
        return self._confirmed + self._limit + self._received + self._leftovers

    def poll(self) -> None:
        self._asking = True

    def requests(self) -> bytes:
        bodies = []
        if self.opened:
            while payload := self._next_payload():
                bodies.append(self._request(payload))
            if not bodies and (
                self._asking or self._received - self._reported >= PAYLOAD_BYTES // 2
            ):
                bodies.append(self._request(b""))
        elif self._asking:
            bodies.append(_REQUEST.pack(self._tag, _OPEN, 0, 0))
        self._asking = False
        return frame(*bodies)

    def receive(self, data: bytes) -> None:
        for body in self._reader.feed(data):
            if body is None:
                self._asking |= self.opened  # it may have been the last one
            elif len(body) >= _STATUS.size:
                self.statuses += 1
                self._take(body[_STATUS.size :], *_STATUS.unpack_from(body))

    def _next_payload(self) -> bytes:
        """Nothing until a whole frame fits, since short frames waste the line."""
        at = self._sent - self._confirmed
        payload = bytes(self.unconfirmed[at : at + PAYLOAD_BYTES])
        return payload if self._sent + len(payload) <= self._limit else b""

    def _request(self, payload: bytes) -> bytes:
        self._tag += 1
        flags = _REWIND if self._rewinding else 0
        positions = self._sent % _POSITIONS, self._received % _POSITIONS
        self._sent += len(payload)
        self._sent_by[self._tag % _TAGS] = self._sent
        self._rewinding, self._reported = False, self._received
        return _REQUEST.pack(self._tag % _TAGS, flags, *positions) + payload

    def _take(
        self, payload: bytes, tag: int, flags: int, position: int, received: int, consumed: int
    ) -> None:
        if not self.opened and not (flags & _OPENED and tag == self._tag):
            self._leftovers += 1
            return
        if not flags & _LINKED:
            self.was_reset = True
            return
        self.opened, self.busy = True, bool(flags & _BUSY)
        heard = self._tag - (self._tag - tag) % _TAGS

        if (confirmed := _ahead(received, self._confirmed)) > 0:
            del self.unconfirmed[:confirmed]
            self._confirmed += confirmed
            self._sent = max(self._sent, self._confirmed)
        room = (1 << (flags >> _BUFFER_SHIFT)) - CHECK_BYTES  # the checksum passes through it too
        self._limit = max(self._limit, self._confirmed + _ahead(consumed, self._confirmed) + room)
        if heard >= self._resent_from and self._sent_by[tag] > self._confirmed:
            self._sent, self._resent_from = self._confirmed, self._tag + 1
            self.retries += 1

        if (missing := _ahead(position, self._received)) <= 0:
            new = payload[2 * -missing :]
            self.replies += new
            self._received += len(new) // 2
        elif heard >= self._rewound_from:
            self._rewinding = self._asking = True
            self._rewound_from = self._tag + 1
            self.retries += 1
