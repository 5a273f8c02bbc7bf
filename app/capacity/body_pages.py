"""Pages for large bodies. One set serves body after body, because new ones have to be cleared."""

import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class BodyPages:
    def __init__(self, most_kept: int) -> None:
        self._most_kept = most_kept if sys.platform == "linux" else 0  # others cannot resize
        self._kept: mmap.mmap | None = None
        self._is_lent = False

    @contextmanager
    def lend(self, size: int) -> Iterator[mmap.mmap]:
        """They may hold an earlier body, so the borrower reads only what it has written.

        After an error they are not kept, since work that was cancelled may still be reading them.
        """
        if self._is_lent or size > self._most_kept:
            yield _new_pages(size)
            return
        self._is_lent = True
        try:
            pages = self._take_kept(size) or _new_pages(size)
            yield pages
            self._kept = pages
        finally:
            self._is_lent = False

    def drop(self) -> None:
        self._kept = None

    def _take_kept(self, size: int) -> mmap.mmap | None:
        pages = self._kept
        self._kept = None
        if pages is None:
            return None
        try:
            pages.resize(size)
        except BufferError:  # some array is still a view of the last body
            return None
        pages.seek(0)
        return pages


def _new_pages(size: int) -> mmap.mmap:
    if sys.platform != "linux":
        return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel built without them
        pages.madvise(mmap.MADV_HUGEPAGE)  # 512 times fewer faults
    return pages
