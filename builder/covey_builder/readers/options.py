"""How to read a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from covey_core.errors import CoveyError
from covey_core.index.field_options import FieldOptions

FORMATS = ("json", "jsonl", "csv", "tsv", "plain-tsv", "parquet", "excel", "text")
ID, TITLE, TEXT = "id", "title", "text"
"""The names of the default fields."""

_RECORDED = [name for name in FieldOptions.__struct_fields__ if name != "last_number"]


def without_weight(name: str) -> str:
    return name.rpartition("^")[0] or name


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """Which fields make a document. A name matches in any letter case, and `a.b` is nested."""

    id_field: str | None = None
    """Unset: `id`, or `_id` for a search engine's hits."""
    title_fields: tuple[str, ...] = ()
    """Unset: `title`. Here and in `text_fields`, `name^2` gives a field a weight."""
    text_fields: tuple[str, ...] = ()
    """Unset: `text`."""
    language_field: str | None = None
    embedding_field: str | None = None
    embeddings: Path | None = None
    """A .npy file with one row for each record, skipped records included."""
    format: str | None = None
    """One of `FORMATS`. Unset: as each file's name or first bytes say."""
    encoding: str | None = None
    """Unset: UTF-8, UTF-16, UTF-32 or Windows-1252, as each file's bytes say."""
    columns: tuple[str, ...] = ()
    """The names of the columns of a table that has no header."""
    merge_repeats: bool = False
    """Join the records that share an id into one document."""
    number_records: bool = False
    """Give each record its position in the corpus as its id."""
    number_if_no_ids: bool = False
    """Do that only in a source whose records have no ids."""
    first_number: int = 1
    allow_top_hits: bool = False
    """Accept a saved search response that holds only the best of its hits."""

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise CoveyError(f"The format {self.format!r} is none of {', '.join(FORMATS)}.")
        if self.embedding_field and self.embeddings:
            raise CoveyError("Give --embedding-field or --embeddings, but not both.")
        if self.id_field and self.number_records:
            raise CoveyError("Give --id-field or --number-records, but not both.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            raise CoveyError(
                f"The encoding {self.encoding!r} is unknown. Use a name such as cp1251 or gbk."
            ) from None

    @property
    def titles(self) -> tuple[str, ...]:
        return self.title_fields or (TITLE,)

    @property
    def texts(self) -> tuple[str, ...]:
        return self.text_fields or (TEXT,)

    @property
    def fields(self) -> tuple[str, ...]:
        """Every field that is read."""
        names = (*self.titles, *self.texts, self.language_field, self.embedding_field)
        return (self.id_field or ID, *filter(None, names))

    @property
    def needs_ids(self) -> bool:
        return bool(self.id_field) or not (self.number_records or self.number_if_no_ids)

    def required_fields(self, present: Iterable[str] | None = None) -> dict[str, str]:
        """The fields, ids apart, that a corpus must hold somewhere, each with its option.

        Titles alone will do if only they were chosen, or if nothing else is `present`.
        """
        others = {name.strip().casefold() for name in present or ()} - {ID, self.id_field}
        lacks_text = not self.text_fields and TEXT not in others
        titles_suffice = lacks_text and (bool(self.title_fields) or others == {TITLE})
        chosen = {
            "--title-field": (self.titles if titles_suffice or self.titles != (TITLE,) else ()),
            "--text-field": () if titles_suffice else self.texts,
            "--language-field": (self.language_field,),
            "--embedding-field": (self.embedding_field,),
        }
        return {name: option for option, names in chosen.items() for name in names if name}

    def inheriting(self, built: FieldOptions) -> ReadOptions:
        """These options, with a build's in place of each that is not set."""
        inherited = {name: getattr(self, name) or getattr(built, name) for name in _RECORDED}
        # A field that is named again keeps its weight.
        for kind in ("title_fields", "text_fields"):
            weighted = {without_weight(name): name for name in getattr(built, kind)}
            inherited[kind] = tuple(weighted.get(name, name) for name in inherited[kind])
        if self.number_records:
            inherited["id_field"] = None
        if self.embeddings:
            inherited["embedding_field"] = None
        return replace(
            self,
            **inherited,
            number_if_no_ids=built.last_number > 0,
            first_number=built.last_number + 1,
        )

    def recorded(self, has_text: bool, last_number: int) -> FieldOptions:
        """What an index keeps. If its corpus had texts, an update's must have them too."""
        chosen = {name: getattr(self, name) for name in _RECORDED}
        chosen["text_fields"] = self.texts if has_text else ()
        return FieldOptions(**chosen, last_number=last_number)
