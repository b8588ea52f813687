"""How to read a corpus."""

from dataclasses import dataclass
from pathlib import Path

from covey_core.errors import CoveyError

FORMATS = ("json", "jsonl", "csv", "tsv", "plain-tsv", "parquet", "text")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """Which fields make a document. A name matches in any letter case, and `a.b` is nested."""

    id_field: str | None = None
    """Unset: `id`, or `_id` for a search engine's hits."""
    title_fields: tuple[str, ...] = ("title",)
    text_fields: tuple[str, ...] = ("text",)
    language_field: str | None = None
    embedding_field: str | None = None
    embeddings: Path | None = None
    """A .npy file with one row for each record, skipped records included."""
    format: str | None = None
    """One of `FORMATS`. Unset: as each file's name or first bytes say."""
    encoding: str | None = None
    """Unset: UTF-8, UTF-16, UTF-32 or Windows-1252, as each file's bytes say."""

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise CoveyError(f"The format {self.format!r} is none of {', '.join(FORMATS)}.")
        if self.embedding_field and self.embeddings:
            raise CoveyError("Give --embedding-field or --embeddings, but not both.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise CoveyError(
                f"The encoding {self.encoding!r} is unknown. Use a name such as cp1251 or gbk."
            ) from None

    @property
    def fields(self) -> tuple[str, ...]:
        """Every field that is read."""
        names = (*self.title_fields, *self.text_fields, self.language_field, self.embedding_field)
        return (self.id_field or "id", *filter(None, names))

    @property
    def required_fields(self) -> dict[str, str]:
        """The fields, ids apart, that a corpus must hold somewhere, each with its option."""
        titles = () if self.title_fields == ("title",) else self.title_fields
        chosen = {
            "--title-field": titles,
            "--text-field": self.text_fields,
            "--language-field": (self.language_field,),
            "--embedding-field": (self.embedding_field,),
        }
        return {name: option for option, names in chosen.items() for name in names if name}
