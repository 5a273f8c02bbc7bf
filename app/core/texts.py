"""A column of ids. Millions may be distinct, so they stay as bytes and are not coded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Array, Ints

_WORD = 8
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MOST_HASHED = 128  # bytes at the end of a text, which is where ids differ
_BATCH = 1 << 15


@dataclass(frozen=True)
class Texts:
    """Row i is `data[starts[i]:][:sizes[i]]`, in UTF-8. An empty text is a missing one."""

    data: bytes  # with a word to spare at its end
    starts: Array
    sizes: Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        return cls.end_to_end(encoded, np.fromiter(map(len, encoded), np.int32, len(encoded)))

    @classmethod
    def end_to_end(cls, pieces: Sequence[bytes | memoryview], sizes: Array) -> "Texts":
        """From pieces that hold the texts in order, and nothing else."""
        starts = np.zeros(len(sizes), np.intp)
        starts[1:] = sizes[:-1]
        np.cumsum(starts, out=starts)
        return cls(b"".join([*pieces, bytes(_WORD)]), starts, sizes)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def n_values(self) -> int:
        return len(self)

    def take(self, index: Ints | slice) -> "Texts":
        return replace(self, starts=self.starts[index], sizes=self.sizes[index])

    def followed_by(self, other: "Texts") -> "Texts":
        starts = np.concatenate((self.starts, other.starts + len(self.data)))
        return Texts(self.data + other.data, starts, np.concatenate((self.sizes, other.sizes)))

    def text(self, row: int) -> str:
        return self.take(np.array([row])).tolist()[0].decode(errors="replace")

    def tolist(self) -> list[bytes]:
        """Bytes sort as their code points do."""
        places = zip(self.starts.tolist(), (self.starts + self.sizes).tolist(), strict=True)
        return [self.data[start:end] for start, end in places]

    def fingerprints(self, owners: Ints) -> Array:
        """A number for each row. Equal texts of one owner share it, and others hardly ever do."""
        words = np.ndarray(len(self.data) - _WORD + 1, "<u8", self.data, strides=(1,))
        prints = owners.astype(np.uint64)
        for first in range(0, len(self), _BATCH):
            rows = slice(first, first + _BATCH)
            sizes = self.sizes[rows].astype(np.intp)
            ends = self.starts[rows] + sizes
            left = np.minimum(sizes, _MOST_HASHED)
            mixed = _mixed(prints[rows] << np.uint64(32) | sizes.view(np.uint64))
            while left.any():
                step = np.minimum(left, _WORD)
                with_word = _mixed(mixed ^ (words[ends - left] & _MASKS[step]))
                mixed = with_word if step.all() else np.where(step > 0, with_word, mixed)
                left -= step
            prints[rows] = mixed
        return prints


def _mixed(bits: Array) -> Array:
    bits *= _ODD
    bits ^= bits >> np.uint64(32)
    return bits
