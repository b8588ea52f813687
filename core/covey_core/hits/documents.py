"""Inline documents, field by field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from covey_core.options import Document


@dataclass(frozen=True, slots=True)
class Documents(Sequence[Document]):
    """Three lists, because an object for each of many documents keeps Python's collector busy."""

    ids: list[str]
    titles: list[str]
    texts: list[str]

    @staticmethod
    def of(documents: Sequence[Document]) -> Documents:
        if isinstance(documents, Documents):
            return documents
        ids, titles = [d.id for d in documents], [d.title for d in documents]
        return Documents(ids, titles, [d.text for d in documents])

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, at: Any) -> Any:
        kind: Any = Documents if isinstance(at, slice) else Document
        return kind(self.ids[at], self.titles[at], self.texts[at])
