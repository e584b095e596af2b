"""Opening a user's text file, however it was saved."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from citebench.core.console import log
from citebench.core.errors import CitebenchError, brief

_BLOCK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_MULTIBYTE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open UTF-8, UTF-16, UTF-32 or Windows-1252, with every kind of line end read as `\\n`."""
    try:
        with path.open(encoding=_detect(path)) as file:
            yield file
    except OSError as error:
        raise CitebenchError(
            f"Cannot read {path}: {brief(error)}.", "Check the path and its permissions."
        ) from error
    except UnicodeError as error:
        raise CitebenchError(
            f"{path} is not valid text: {brief(error)}.", "Save it again as UTF-8."
        ) from error


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def _detect(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(4096)
        for mark, encoding in _MARKS:
            if head.startswith(mark):
                return encoding
        if head.count(0) * 4 > len(head):
            return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
        file.seek(0)
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            while block := file.read(_BLOCK):
                decoder.decode(block)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            pass
        else:
            return "utf-8"
    data = path.read_bytes()
    if _MULTIBYTE.search(data):
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise CitebenchError(
            f"{path}, line {line}: the file mixes UTF-8 with another encoding.",
            "Mend that line and save the file as UTF-8.",
        )
    log.warning("%s is not UTF-8: reading it as Windows-1252.", path)
    return "cp1252"
