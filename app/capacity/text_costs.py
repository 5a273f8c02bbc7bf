"""The most memory, in bytes, that parsing a text takes."""

from app.decoding.buffers import Buffer, count_byte, is_ascii

_PER_BYTE = 5
_PER_WIDE_BYTE = 18  # one emoji makes a whole string four bytes a character
_PER_MARK = {bytes([mark]): 40 for mark in b',;\t\n\r":'} | {b"[": 200, b"{": 200}


def worst_cost(size: int) -> int:
    """For any text of this size. A bracket takes a second byte to close it."""
    return size * (_PER_WIDE_BYTE + max(_PER_MARK.values()) // 2)


def cost_of(text: Buffer) -> int:
    """Parsing costs by the value, the string and the container, and each of those has its mark."""
    # Finding that a mark is absent is much quicker than counting it.
    present = (mark for mark in _PER_MARK if text.find(mark) >= 0)
    of_marks = sum(_PER_MARK[mark] * count_byte(text, mark) for mark in present)
    is_wide = not is_ascii(text) or text.find(b"\\") >= 0
    return of_marks + len(text) * (_PER_WIDE_BYTE if is_wide else _PER_BYTE)
