"""The four requests that the HTTP API and MCP both answer, as JSON values."""

from dataclasses import asdict
from itertools import islice
from typing import Any

from wilkins.errors import InputError
from wilkins.qa.library import Library

Json = dict[str, Any]

MAX_HITS = 100


class UnknownDocumentError(InputError):
    """No indexed document has that id."""


def _check_range(name: str, value: object, least: int, most: int = 10**12) -> None:
    if type(value) is not int or not least <= value <= most:
        raise InputError(f"Give {name} as a whole number from {least} to {most:,}.")


def ask(library: Library, question: str) -> Json:
    return library.ask(question).to_json()


def search(library: Library, question: str, k: int) -> Json:
    _check_range("the number of hits", k, 1, MAX_HITS)
    return {"hits": [asdict(hit) for hit in library.search(question, k)]}


def documents(library: Library, start: int, limit: int) -> Json:
    """A page of the list of documents, with the length of the whole list."""
    _check_range("`start`", start, 0)
    _check_range("`limit`", limit, 0)
    titles = library.titles()
    page = islice(titles.items(), start, start + limit)
    return {
        "documents": [{"doc_id": doc_id, "title": title} for doc_id, title in page],
        "total": len(titles),
    }


def document(library: Library, doc_id: str, start: int, limit: int) -> Json:
    """Up to `limit` characters of a document. The id is looked up, never opened as a path."""
    _check_range("`start`", start, 0)
    _check_range("`limit`", limit, 0)
    found = library.document(doc_id)
    if found is None:
        raise UnknownDocumentError(f"No indexed document has the id {doc_id!r}.")
    return {
        "doc_id": found.doc_id,
        "title": found.title,
        "text": found.text[start : start + limit],
        "start": start,
        "total": len(found.text),
    }
