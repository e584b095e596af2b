"""A record's passages, and the names by which a reply may cite them."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from citebench._util.errors import CitebenchError
from citebench.inputs.records import Record, without_point
from citebench.records import Passage

_TEXT = ("text", "pagecontent", "content", "segment", "context")
_IDS = ("id", "docid", "documentid", "chunkid", "fileid", "sourceid")
_PLACES = ("url", "uri", "link", "source", "filename", "filepath", "file", "path")
# How DeepEval writes a passage that has a source.
_SOURCED = re.compile(r"deepeval_source=(.*?),deepeval_context=(.*)", re.S)
_REMEDY = "Give `docs` as a list of strings, or of objects with `text` and maybe `title`."


class Passages(NamedTuple):
    docs: tuple[Passage, ...]
    #: One for each passage, or none at all.
    names: tuple[tuple[str, ...], ...]


@lru_cache(maxsize=1024)
def plain_key(name: str) -> str:
    """One spelling for `page_content`, `pageContent` and `Page Content`."""
    return re.sub(r"[\s_-]", "", name.lower())


def parse_passages(record: Record) -> Passages:
    given = record.fields.get("docs")
    if not isinstance(given, list):
        raise CitebenchError(f"{record.where}: there are no passages under `docs`.", _REMEDY)
    docs = []
    names: list[tuple[str, ...]] = []
    for number, doc in enumerate(given, 1):
        if isinstance(doc, str) and (sourced := _SOURCED.fullmatch(doc)):
            doc = {"source": sourced[1], "text": sourced[2]}
        if isinstance(doc, str):
            docs.append(Passage(doc))
            names.append(())
            continue
        fields = _fields(doc)
        text = next((fields[key] for key in _TEXT if isinstance(fields.get(key), str)), None)
        if text is None:
            raise CitebenchError(f"{record.where}: passage {number} has no text.", _REMEDY)
        title = fields.get("title")
        docs.append(Passage(text, "" if title is None else str(without_point(title))))
        names.append(names_of(doc))
    return Passages(tuple(docs), tuple(names) if any(names) else ())


def names_of(doc: Any) -> tuple[str, ...]:
    """Its ids, then its addresses and files, then a title that only its metadata gives."""
    own = _fields(doc)
    metadata = _fields(own.get("metadata") or own.get("meta"))
    values = [fields.get(key) for key in (*_IDS, *_PLACES) for fields in (own, metadata)]
    if not str(title := metadata.get("title")).isdecimal():
        values.append(title)
    names = (str(without_point(v)).strip() for v in values if isinstance(v, str | int | float))
    return tuple(dict.fromkeys(filter(None, names)))


def is_langchain(docs: Any) -> bool:
    return isinstance(docs, list) and any("pagecontent" in _fields(doc) for doc in docs[:1])


def _fields(doc: Any) -> dict[str, Any]:
    fields = {plain_key(key): item for key, item in doc.items()} if isinstance(doc, dict) else {}
    # LangChain's `dumpd` and TREC's lists of candidates wrap the document.
    wrapped = None if "text" in fields else fields.get("kwargs") or fields.get("doc")
    return fields | _fields(wrapped) if wrapped else fields
