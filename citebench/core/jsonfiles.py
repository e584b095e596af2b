"""Records from a user's JSON or JSON Lines file, each with the place that it came from."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from citebench.core import jsonio
from citebench.core.encodings import open_text
from citebench.core.errors import CitebenchError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
#: A built suite's manifest, which lies beside its samples and is not data.
MANIFEST_SUFFIX = ".manifest.json"


class Record(NamedTuple):
    #: Such as `data.jsonl, line 3`: the start of any message about this record.
    where: str
    #: Names are in lower case, without spaces around them.
    fields: dict[str, Any]


def read_records(path: Path) -> Iterator[Record]:
    """Read JSON Lines a line at a time, or a JSON array, which may be under `data`."""
    with open_text(path) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
        number, line = next(lines, (0, ""))
        if not line:
            raise CitebenchError(f"{path} is empty.", "Give a file with at least one record.")
        try:
            first = jsonio.loads(line)
        except (ValueError, RecursionError):  # one value over many lines
            first = _parse(line + file.read(), path, number)
        second = next(lines, None)
        wrapped = first.get("data") if isinstance(first, dict) else first
        if second is None and isinstance(wrapped, list):
            for position, item in enumerate(wrapped, 1):
                yield _record(f"{path}, record {position}", item)
            return
        yield _record(f"{path}, line {number}", first)
        for number, line in chain([second] if second else [], lines):
            yield _record(f"{path}, line {number}", _parse(line.rstrip(), path, number))


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return jsonio.loads(text)
    except json.JSONDecodeError as error:
        raise CitebenchError(
            f"{path}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg}).",
            "Give a JSON array of records, or one JSON object on each line.",
        ) from error
    except (ValueError, RecursionError) as error:
        raise CitebenchError(
            f"{path}, line {first_line}: the JSON is nested too deeply or holds too long a number.",
            "Give a flat list of records.",
        ) from error


def _record(where: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise CitebenchError(
            f"{where}: expected a JSON object, found {str(value)[:40]!r}.",
            "Give a JSON array of records, or one JSON object on each line.",
        )
    return Record(where, {name.strip().lower(): item for name, item in value.items()})
