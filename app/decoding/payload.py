"""A body as it arrived: which format it is in, and its bytes once unpacked."""

import codecs
import re
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Literal

from isal import igzip, isal_zlib

from app.core.budget import Budget
from app.core.errors import UnknownFormat, Unreadable
from app.core.messages import quote
from app.core.resources import INFLATED_BYTES, SCRATCH
from app.decoding.arrow import sizes
from app.decoding.buffers import Buffer, count_byte, is_ascii

Format = Literal["json", "ndjson", "csv", "arrow", "parquet"]

MEDIA_TYPES: dict[str, Format] = {
    "application/json": "json",
    "text/json": "json",
    "application/x-ndjson": "ndjson",
    "application/ndjson": "ndjson",
    "application/jsonl": "ndjson",
    "application/x-jsonl": "ndjson",
    "application/jsonlines": "ndjson",
    "application/x-jsonlines": "ndjson",
    "text/csv": "csv",
    "application/csv": "csv",
    "text/tab-separated-values": "csv",
    "application/vnd.apache.arrow.stream": "arrow",
    "application/vnd.apache.arrow.file": "arrow",
    "application/vnd.apache.parquet": "parquet",
    "application/parquet": "parquet",
    "application/x-parquet": "parquet",
}
# What clients send when nobody told them the type. Windows calls a CSV file an Excel one.
_SILENT_TYPES = {
    "",
    "application/gzip",
    "application/octet-stream",
    "application/vnd.ms-excel",
    "application/x-gzip",
    "application/x-www-form-urlencoded",
    "text/plain",
}
_FORMATS = "Send JSON, NDJSON, CSV, Arrow or Parquet as the body itself, plain or gzip."
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape"}

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_UNPACK = "Unpack it, or compress it with gzip."
_OTHER_FILES = {
    re.compile(first_bytes, re.DOTALL): detail
    for first_bytes, detail in {
        rb"PK\x03\x04.{26}(\[Content_Types]|_rels/|xl/|docProps/|mimetype)|\xd0\xcf\x11\xe0": (
            "The body is a workbook, such as an .xlsx file. Save the sheet as CSV, and send that."
        ),
        rb"PK\x03\x04|7z\xbc\xaf": "The body is a zip archive or a workbook. Send it as CSV.",
        rb"\x28\xb5\x2f\xfd": f"The body is compressed with zstd. {_UNPACK}",
        rb"BZh[1-9]1AY&SY": f"The body is compressed with bz2. {_UNPACK}",
        rb"\xfd7zXZ": f"The body is compressed with xz. {_UNPACK}",
        rb"\x04\x22\x4d\x18": f"The body is compressed with lz4. {_UNPACK}",
        rb"\x93NUMPY|\x80[\x02-\x05]": f"The body is a numpy file or a pickle. {_FORMATS}",
    }.items()
}
_CHARSET = re.compile(r';\s*charset\s*=\s*"?([^";\s]+)', re.IGNORECASE)
# JSON below a few other lines, such as a comment, is still JSON, and is refused as that.
_JSON = re.compile(rb'\s*+[{\[]|(?:[^\n]{0,200}+\n){1,4}[\s\[]{0,200}+\{\s*+"')
_NEXT_OBJECT = re.compile(rb"\}\s++\{")
_LONGEST_FIRST_LINE = 1 << 16
_PIECE = 1 << 22
_BINARY_PACE = 2  # times that of text, at the least


@dataclass(frozen=True)
class Payload:
    body: Buffer
    content_type: str
    content_encoding: str
    query: str

    @property
    def may_expand(self) -> bool:
        """Whether the body's size says little about the work of decoding it."""
        return self._is_gzip or _binary_format(self.body) is not None

    @property
    def text_size(self) -> int:
        """The bytes of text that take about as long to read. gzip ends with its plain size."""
        if self._is_gzip:
            return max(len(self.body), int.from_bytes(self.body[-4:], "little"))
        return len(self.body) // (_BINARY_PACE if _binary_format(self.body) else 1)

    def inflated(self, budget: Budget) -> "Payload":
        if self.content_encoding.strip().lower() not in ("", "identity", "gzip", "x-gzip"):
            encoding = quote(self.content_encoding)
            raise UnknownFormat(f"The encoding {encoding} is unknown. Use gzip.")
        if not self._is_gzip:
            return self
        return replace(self, body=_gunzip(self.body, budget), content_encoding="")

    def unpack(self, budget: Budget) -> tuple[Format, Buffer]:
        """The format and the plain bytes. Text comes out as UTF-8 with no byte-order mark."""
        body = self.inflated(budget).body
        _refuse_other_files(body)
        stated = self._stated_format()
        if not len(body):
            raise Unreadable(f"The body is empty. {_FORMATS}")
        if binary := _binary_format(body):
            return binary, body
        if stated in ("arrow", "parquet"):
            return stated, body
        charset = _CHARSET.search(self.content_type)
        text = _as_utf8(body, charset[1] if charset else "utf-8", budget)
        if stated in (None, "json") and _has_object_lines(text):
            return "ndjson", text
        return stated or ("json" if _JSON.match(text) else "csv"), text

    @property
    def _is_gzip(self) -> bool:
        return self.body[:2] == _GZIP or "gzip" in self.content_encoding.lower()

    def _stated_format(self) -> Format | None:
        media_type = self.content_type.partition(";")[0].strip().lower()
        if media_type.endswith("+json"):
            return "json"
        if media_type not in MEDIA_TYPES and media_type not in _SILENT_TYPES:
            raise UnknownFormat(f"The content type {quote(media_type)} is unknown. {_FORMATS}")
        return MEDIA_TYPES.get(media_type)


def _refuse_other_files(body: Buffer) -> None:
    for first_bytes, detail in _OTHER_FILES.items():
        if first_bytes.match(body):
            raise UnknownFormat(detail)


def _binary_format(body: Buffer) -> Format | None:
    if body[:4] == _PARQUET and body[4:5] < b" ":  # a CSV file may begin with a column PAR1
        return "parquet"
    return "arrow" if sizes.is_arrow(body) else None


def _has_object_lines(text: Buffer) -> bool:
    end = text.find(b"\n", 0, _LONGEST_FIRST_LINE)
    if end < 0 or text[:1] != b"{":
        return False
    return _NEXT_OBJECT.match(text, len(text[:end].rstrip()) - 1) is not None


def _gunzip(body: Buffer, budget: Budget) -> bytes:
    plain = BytesIO()
    budget.reserve(SCRATCH, len(body))  # BytesIO copies a large body
    try:
        with igzip.IGzipFile(fileobj=BytesIO(body)) as packed:  # type: ignore[no-untyped-call]
            while piece := packed.read(_PIECE):
                budget.spend(INFLATED_BYTES, plain.tell() + len(piece))
                plain.write(piece)
    except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
        raise Unreadable(f"The body is not valid gzip: {error}.") from None
    if plain.getbuffer()[:2] == _GZIP:
        raise UnknownFormat("The body is compressed twice. Compress it once.")
    return plain.getvalue()


def _as_utf8(body: Buffer, charset: str, budget: Budget) -> Buffer:
    if charset.lower() == "utf-8" and is_ascii(body):
        return body
    try:
        codec = codecs.lookup(charset).name
        if codec in _NOT_CHARSETS:
            raise LookupError(charset)
        return _checked_utf8(body, budget) if codec == "utf-8" else _recoded(body, codec, budget)
    except UnicodeError as error:
        line = count_byte(memoryview(body)[: getattr(error, "start", 0)], b"\n") + 1
        raise Unreadable(
            f"Line {line:,} is not {charset} text. Save the file as UTF-8, or name its encoding, "
            "as in Content-Type: text/csv; charset=windows-1252 (or utf-16)."
        ).offering("charset") from None
    except (LookupError, ValueError):
        raise UnknownFormat(f"The charset {quote(charset)} is unknown. Use utf-8.") from None


def _checked_utf8(body: Buffer, budget: Budget) -> Buffer:
    """A piece at a time, since as one string it could take four times its bytes."""
    done = 0
    while done < len(body):
        budget.checkpoint()
        piece = memoryview(body)[done : done + _PIECE // 4]
        try:
            done += codecs.utf_8_decode(piece, "strict", done + len(piece) == len(body))[1]
        except UnicodeDecodeError as error:
            error.start += done
            raise
    if body[:3] != codecs.BOM_UTF8:
        return body
    budget.reserve(SCRATCH, len(body))
    budget.reserve(INFLATED_BYTES, len(body))
    return body[3:]


def _recoded(body: Buffer, codec: str, budget: Budget) -> bytes:
    budget.reserve(SCRATCH, 5 * len(body))
    text = str(body, codec).removeprefix("\ufeff").encode()
    budget.reserve(INFLATED_BYTES, len(text))
    return text
