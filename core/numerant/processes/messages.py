"""What goes through the pipes. Requests are pickles. Replies are MessagePack, which cannot carry code."""

from typing import IO, Any, Self

from msgspec import Raw, Struct, msgpack

from numerant.errors import NumerantError

LENGTH_BYTES = 8
_ARRAY = 1  # the number of our one MessagePack extension


class Refusal(Struct, array_like=True):
    """A NumerantError."""

    classes: list[str]  # its own and those above it, since the parent may not have imported the first
    message: str

    @classmethod
    def of(cls, error: NumerantError) -> Self:
        return cls([each.__name__ for each in type(error).__mro__], str(error).encode(errors="replace").decode())

    def as_error(self) -> NumerantError:
        kind = NumerantError
        for name in reversed(self.classes):
            kind = next((each for each in kind.__subclasses__() if each.__name__ == name), kind)
        return kind(self.message)


class Reply(Struct, array_like=True):
    result: Raw = Raw(msgpack.encode(None))
    error: Refusal | None = None
    crash: str | None = None  # the name of any other exception


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(LENGTH_BYTES))
    pipe.write(message)
    pipe.flush()


def receive(pipe: IO[bytes], most_bytes: float) -> bytes:
    """EOFError if the other side has gone, or is out of step."""
    size = int.from_bytes(pipe.read(LENGTH_BYTES))
    if not 0 < size <= most_bytes or len(message := pipe.read(size)) < size:
        raise EOFError
    return message


def encode_result(result: object) -> Raw:
    return Raw(msgpack.encode(result, enc_hook=_from_numpy))


def decode_result(result: Raw, expected: Any) -> Any:
    return msgpack.decode(result, type=expected, ext_hook=_to_numpy)


def _from_numpy(value: Any) -> object:
    return (
        msgpack.Ext(_ARRAY, msgpack.encode([value.dtype.str, value.shape, value.tobytes()]))
        if value.ndim
        else value.item()
    )


def _to_numpy(_code: int, data: memoryview) -> object:
    import numpy as np  # a child that needs none starts sooner

    dtype, shape, values = msgpack.decode(data, type=tuple[str, list[int], bytearray])
    return np.frombuffer(values, dtype).reshape(shape)  # which refuses a dtype of objects
