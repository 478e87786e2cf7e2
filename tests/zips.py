"""Zips that no zip tool would make."""

import struct

from helpers import zipped


def crowded_zip(entries):
    """Its directory lists one file again and again, and states that it has one entry."""
    data = zipped({"a.txt": b""})
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    directory = data[start:end] * entries
    return data[:start] + directory + data[end : end + 12] + struct.pack("<I", len(directory)) + data[end + 16 :]
