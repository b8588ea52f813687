"""`covey demo`."""

import os
import statistics
import time
from collections.abc import Callable

import click

from covey import CallError
from covey_cli.commands.long_runs import collect_rarely
from covey_cli.local.cache import prepare
from covey_cli.local.corpora import demo_corpus
from covey_cli.local.search import LocalSearch
from covey_cli.local.server import local_server
from covey_cli.options.cache import Cache, cache_options
from covey_cli.options.clustering import p_option
from covey_cli.output.answers import print_answer
from covey_core.errors import CoveyError
from covey_core.harmless import harmless
from covey_core.limits import check_size

_HITS = 1000
_REPEATS = 21


@click.command("demo")
@click.argument("words", metavar="[QUERY]...", nargs=-1)
@p_option
@cache_options
def command(words: tuple[str, ...], p: int | None, cache: Cache) -> None:
    """Search the docstrings of Python, numpy and scipy, and show the topics of the hits.

    QUERY is "filter" unless given. Words with several senses work best: try window, tree or root.
    """
    query = os.fsencode(" ".join(words)).decode(errors="replace").strip() or "filter"
    check_size("The query", len(query.encode()), "query_bytes", "bytes")
    collect_rarely()
    entry = prepare(demo_corpus(), cache.folder, rebuild=cache.rebuild)
    engine = LocalSearch(entry.search)
    (hits, total), search_ms = _timed(lambda: engine.search(query, _HITS))
    found = f'for "{harmless(query)}" in {len(engine.ids):,} docstrings of Python, numpy and scipy'
    if not hits:
        click.echo(f"No hits {found}.\n{harmless(engine.explain(query))}")
        click.echo("Try filter, window or tree.")
        return
    with local_server(entry.index) as server, server.connect() as client:
        try:
            answer, call_ms = _timed(lambda: client.cluster_subset(hits, p=p or 0, query=query))
        except CallError as error:
            raise CoveyError(error.message) from error
    best = f"The best {len(hits):,} of " if len(hits) < total else ""
    click.echo(f"\n{best}{_count(total, 'hit')} {found}:\n")
    print_answer(answer)
    topics = sum(not cluster.other for cluster in answer.clusters)
    click.echo(
        f"\nCovey found {_count(topics, 'topic')} in {call_ms:.2f} ms, "
        f"gRPC round trip included (median of {_REPEATS} calls).\n"
        f"tantivy searched in {search_ms:.2f} ms."
    )
    click.echo("Next: `covey demo window`, or `covey explore` for a web page.", err=True)


def _timed[Result](action: Callable[[], Result]) -> tuple[Result, float]:
    """The action's result and its median time in ms. The median ignores a slow first call."""
    seconds = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        result = action()
        seconds.append(time.perf_counter() - started)
    return result, 1000 * statistics.median(seconds)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
