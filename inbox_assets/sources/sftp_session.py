"""The few requests of SFTP version 3 that a source needs, over a paramiko channel.

paramiko's own client fails a whole listing on one name that is not UTF-8, reads ahead without
bounding its memory, and waits for ever on a read that the server has dropped.
"""

import io
import stat
import struct
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass

import paramiko

_INIT, _VERSION, _OPEN, _CLOSE, _READ, _LSTAT = 1, 2, 3, 4, 5, 7
_OPENDIR, _READDIR, _MKDIR, _RMDIR, _REALPATH, _RENAME = 11, 12, 14, 15, 16, 18
_STATUS = 101
_OK, _EOF, _NO_SUCH_FILE, _NO_SUCH_PATH = 0, 1, 2, 10
_REASONS = {2: "no such file", 3: "permission denied", 8: "not supported"}

# Every server takes reads of this size, and as many at once as OpenSSH's own client sends.
_BLOCK = 2**15
_MOST_READS = 64
_MOST_LISTINGS = 16
_LONGEST_PACKET = 2**24

Reply = tuple[int, bytes]


class Refusal(Exception):
    def __init__(self, code: int) -> None:
        super().__init__(_REASONS.get(code, "it gave no reason"))
        self.code = code
        self.missing = code in (_NO_SUCH_FILE, _NO_SUCH_PATH)


@dataclass(frozen=True)
class Attributes:
    size: int
    mode: int
    seconds: int


class SftpSession:
    def __init__(self, channel: paramiko.Channel, timeout: float) -> None:
        self._channel = channel
        self._timeout = timeout
        self._unsent = bytearray()
        self._received = bytearray()
        self._last_id = 0
        self._replies: dict[int, Reply | None] = {}
        self._most_reads = _MOST_READS

    def greet(self) -> None:
        self._unsent += struct.pack(">IBI", 5, _INIT, 3)
        if self._packet(self._timeout)[0] != _VERSION:
            raise ConnectionError(0, "the server does not speak SFTP")

    def close(self) -> None:
        self._channel.get_transport().close()

    def lstat(self, path: bytes) -> Attributes:
        return _attributes(io.BytesIO(self._call(_LSTAT, _string(path))))

    def rename(self, path: bytes, target: bytes) -> None:
        # A plain SFTP rename fails where the target exists; POSIX rename would overwrite it.
        self._call(_RENAME, _string(path) + _string(target))

    def mkdir(self, path: bytes) -> None:
        self._call(_MKDIR, _string(path) + bytes(4))

    def rmdir(self, path: bytes) -> None:
        self._call(_RMDIR, _string(path))

    def listing(self, path: bytes) -> dict[bytes, Attributes]:
        handle = _string(_text(io.BytesIO(self._call(_OPENDIR, _string(path)))))
        found: dict[bytes, Attributes] = {}
        rounds, ended = 0, False
        try:
            while not ended:
                rounds += 1
                # A reply holds about 100 names, so a long listing is asked for ahead.
                ahead = min(2 ** max(0, rounds - 2), _MOST_LISTINGS)
                requests = [self._send(_READDIR, handle) for _ in range(ahead)]
                for reply in [self._wait(request, self._timeout) for request in requests]:
                    try:
                        found.update(_names(io.BytesIO(_body(reply))))
                    except Refusal as refusal:
                        if refusal.code != _EOF and not ended:
                            raise
                        ended = True
        finally:
            self._release(handle)
        return found

    def read(self, path: bytes, offset: int) -> Generator[bytes, None, None]:
        opened = self._call(_OPEN, _string(path) + struct.pack(">II", 1, 0))
        handle = _string(_text(io.BytesIO(opened)))
        try:
            yield from self._blocks(handle, offset)
        finally:
            self._release(handle)

    def _blocks(self, handle: bytes, offset: int) -> Generator[bytes, None, None]:
        """Reads run ahead of `offset` in a window that grows. After any surprise it starts anew."""
        ahead: deque[int] = deque()
        size, window = _BLOCK, 1
        while True:
            # Topping up in bursts makes one SSH packet of many requests.
            if len(ahead) <= window * 3 // 4:
                for start in range(offset + len(ahead) * size, offset + window * size, size):
                    ahead.append(self._send(_READ, handle + struct.pack(">QI", start, size)))
            alone = window == 1
            request = ahead.popleft()
            reply = self._wait(request, self._timeout) if alone else self._unless_dropped(request)
            try:
                block = _text(io.BytesIO(_body(reply))) if reply else None
            except Refusal as refusal:
                if refusal.code != _EOF and alone:
                    raise
                block = b"" if refusal.code == _EOF else None
            if block:
                offset += len(block)
                yield block
            if block and len(block) == size:
                window = min(window + 1, self._most_reads)
                continue
            while reply and ahead:
                reply = self._unless_dropped(ahead.popleft())
            self._replies.clear()
            ahead.clear()
            if block == b"":
                return
            if block is None:
                self._most_reads = max(1, window // 4)
            else:
                size = max(len(block), 2**10)
            window = 1

    def _unless_dropped(self, request: int) -> Reply | None:
        """None where the server has let a read go unanswered, yet answers a later request."""
        patience = min(2, self._timeout / 4)
        try:
            return self._wait(request, patience)
        except TimeoutError:
            self._wait(self._send(_REALPATH, _string(b".")), self._timeout - patience)
            return self._replies.pop(request)

    def _release(self, handle: bytes) -> None:
        """Close a handle. The request leaves with the next one, and nobody awaits its reply."""
        self._send(_CLOSE, handle)
        self._replies.clear()

    def _call(self, kind: int, body: bytes) -> bytes:
        return _body(self._wait(self._send(kind, body), self._timeout))

    def _send(self, kind: int, body: bytes) -> int:
        self._last_id = (self._last_id + 1) % 2**32
        self._unsent += struct.pack(">IBI", len(body) + 5, kind, self._last_id) + body
        self._replies[self._last_id] = None
        return self._last_id

    def _wait(self, request: int, timeout: float) -> Reply:
        while (reply := self._replies[request]) is None:
            kind, number, body = self._packet(timeout)
            if number in self._replies:
                self._replies[number] = kind, body
        del self._replies[request]
        return reply

    def _packet(self, timeout: float) -> tuple[int, int, bytes]:
        if self._unsent:
            self._channel.settimeout(self._timeout)
            self._channel.sendall(bytes(self._unsent))
            self._unsent.clear()
        self._fill(9, timeout)
        length, kind, number = struct.unpack_from(">IBI", self._received)
        if not 5 <= length <= _LONGEST_PACKET:
            raise ConnectionError(0, "the server sent text in place of SFTP")
        self._fill(4 + length, timeout)
        body = bytes(memoryview(self._received)[9 : 4 + length])
        del self._received[: 4 + length]
        return kind, number, body

    def _fill(self, count: int, timeout: float) -> None:
        while len(self._received) < count:
            self._channel.settimeout(timeout)
            if not (data := self._channel.recv(_LONGEST_PACKET)):
                raise ConnectionError(0, "the server hung up")
            self._received += data


def _body(reply: Reply) -> bytes:
    kind, body = reply
    if kind == _STATUS and (code := _number(io.BytesIO(body))) != _OK:
        raise Refusal(code)
    return body


def _string(value: bytes) -> bytes:
    return len(value).to_bytes(4) + value


def _take(packet: io.BytesIO, count: int) -> bytes:
    if len(data := packet.read(count)) < count:
        raise ConnectionError(0, "the server sent a damaged reply")
    return data


def _number(packet: io.BytesIO, width: int = 4) -> int:
    return int.from_bytes(_take(packet, width))


def _text(packet: io.BytesIO) -> bytes:
    return _take(packet, _number(packet))


def _names(packet: io.BytesIO) -> Generator[tuple[bytes, Attributes], None, None]:
    for _ in range(_number(packet)):
        name, long_form = _text(packet), _text(packet)
        yield name, _attributes(packet, stat.S_IFDIR if long_form[:1] == b"d" else stat.S_IFREG)


def _attributes(packet: io.BytesIO, assumed_type: int = stat.S_IFREG) -> Attributes:
    flags = _number(packet)
    size = _number(packet, 8) if flags & 1 else 0
    _take(packet, 8 if flags & 2 else 0)  # owner and group
    mode = _number(packet) if flags & 4 else 0
    seconds = _number(packet, 8) % 2**32 if flags & 8 else 0  # accessed, then modified
    for _ in range(2 * _number(packet) if flags & 2**31 else 0):
        _text(packet)
    return Attributes(size, mode if stat.S_IFMT(mode) else assumed_type, seconds)
