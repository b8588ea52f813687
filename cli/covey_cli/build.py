"""`covey build`."""

import time
from functools import partial
from pathlib import Path

import click

from covey_builder.building import build
from covey_builder.options import BuildOptions
from covey_builder.readers import ReadOptions, Rejects, read_corpus, read_ids
from covey_cli.corpus_options import corpus_options
from covey_cli.progress import progress_bars
from covey_core.text.languages import AUTO


@click.command("build")
@click.argument("corpus", nargs=-1, required=True)
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The index file.")
@corpus_options
@click.option("--language", default=AUTO, show_default=True, help="A code such as de, or a name.")
@click.option("--stop-words", metavar="FILE", help="More words to ignore, one on each line.")
@click.option("--titles/--no-titles", default=True, help="Store titles, to show in exemplars.")
@click.option("--keep-last", is_flag=True, help="Keep the last document of a repeated id.")
@click.option("--force", is_flag=True, help="Replace an index of over twice as many documents.")
@click.option("--workers", type=click.IntRange(min=1), help="[default: one for each core]")
def command(
    corpus: tuple[str, ...],
    out: Path,
    read_options: ReadOptions,
    rejects: Rejects | None,
    language: str,
    stop_words: str | None,
    titles: bool,
    keep_last: bool,
    force: bool,
    workers: int | None,
) -> None:
    """Build an index from CORPUS: files, folders, or - for standard input."""
    started = time.perf_counter()
    options = BuildOptions(
        language=language,
        stop_words=tuple(read_ids(stop_words)) if stop_words else (),
        titles=titles,
        keep_last=keep_last,
        force=force,
        workers=workers or 0,
    )
    with progress_bars() as progress:
        batches = read_corpus(corpus, read_options, rejects, partial(progress, "Reading"))
        summary = build(batches, out, options, progress)
    click.echo(
        f"Built {out} in {time.perf_counter() - started:.1f} s: {summary.documents:,} documents, "
        f"{summary.terms:,} terms, {summary.nodes:,} nodes, {summary.size_bytes / 1e6:,.1f} MB."
    )
