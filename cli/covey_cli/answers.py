"""Shows a response as a table or as JSON. What documents say is never taken for markup."""

import json
import re
from collections.abc import Iterator, Sequence

import click
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from covey import BrowseResponse, Cluster, ClusterSubsetResponse, VrcaResponse

# Control codes drive a terminal, and direction marks reorder what is beside them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_IDS_SHOWN = 3
_TERMS_SHOWN = 6


def harmless(text: str) -> str:
    return _UNSAFE.sub(" ", text)


def print_json(response: Message) -> None:
    fields = MessageToDict(
        response, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    text = json.dumps(fields, ensure_ascii=False)
    click.echo(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def print_answer(
    response: ClusterSubsetResponse | VrcaResponse | BrowseResponse,
    as_json: bool = False,
    ids_shown: int | None = None,
) -> None:
    if as_json:
        print_json(response)
        return
    ids_shown = _IDS_SHOWN if ids_shown is None else ids_shown
    if response.clusters:
        Console().print(cluster_table(response.clusters, ids_shown))
    else:
        click.echo("No clusters.")
    if not isinstance(response, BrowseResponse):
        for title, ids in (
            ("Unknown", response.unknown_ids),
            ("Unclustered", response.unclustered_ids),
        ):
            if ids:
                click.echo(f"{title} ({len(ids):,}): {_some(ids, len(ids), max(ids_shown, 10))}")


def cluster_table(clusters: Sequence[Cluster], ids_shown: int = _IDS_SHOWN) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, leading=1)
    table.add_column("#", no_wrap=True)
    table.add_column("Size", justify="right", no_wrap=True)
    table.add_column("Label and terms", overflow="fold")
    table.add_column("Typical titles and first ids", overflow="fold")
    for number, cluster in numbered(clusters):
        terms = harmless(", ".join(cluster.terms[:_TERMS_SHOWN]))
        topic = Text.assemble((harmless(cluster.label), "bold"), "\n", terms)
        titles = [Text(_shorten(each.title)) for each in cluster.exemplars if each.title]
        ids = Text(_some(cluster.doc_ids, cluster.size, ids_shown), "dim")
        table.add_row(
            number, f"{cluster.size:,}", topic, Text("\n").join(filter(None, [*titles, ids]))
        )
    return table


def numbered(clusters: Sequence[Cluster], prefix: str = "") -> Iterator[tuple[str, Cluster]]:
    """Each cluster and subcluster, with the number that the table gives it."""
    for number, cluster in enumerate(clusters, 1):
        yield f"{prefix}{number}", cluster
        yield from numbered(cluster.subclusters, f"{prefix}{number}.")


def _shorten(title: str, size: int = 70) -> str:
    return harmless(title if len(title) <= size else title[: size - 1] + "…")


def _some(ids: Sequence[str], total: int, shown: int) -> str:
    listed = ids[:shown]
    more = f" and {total - len(listed):,} more" if 0 < len(listed) < total else ""
    return harmless(", ".join(listed)) + more
