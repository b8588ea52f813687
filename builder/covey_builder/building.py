"""A corpus's way through the builder."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covey_builder import text_stages, tree_stages
from covey_builder.batch import Batch
from covey_builder.executors import open_executor
from covey_builder.options import BuildOptions
from covey_builder.progress import Progress, silent
from covey_builder.publishing import publishing
from covey_builder.records import gather
from covey_builder.workspace import Workspace, pool
from covey_builder.writing import Parts, write_index
from covey_core.collection import Collection
from covey_core.errors import CoveyError
from covey_core.index import IndexInfo
from covey_core.text.lexicon import Lexicon


@dataclass(frozen=True)
class BuildSummary:
    documents: int
    wordless: int
    replaced: int
    terms: int
    nodes: int
    language: str
    size_bytes: int
    resumed: bool


def build(
    batches: Iterable[Batch],
    out: str | os.PathLike[str],
    options: BuildOptions = BuildOptions(),  # noqa: B008
    progress: Progress = silent,
) -> BuildSummary:
    """Index the documents and publish the index at `out`, or leave `out` as it was."""
    with publishing(Path(out), progress) as publication, open_executor(options) as executor:
        work = Workspace(publication.folder, executor, progress)
        corpus = gather(batches, work, 24 << 20, options.keep_last)
        if not corpus.size:
            raise CoveyError("The corpus holds no documents.")
        if not options.force:
            publication.check_size(corpus.size)

        analysis = text_stages.choose_analysis(corpus, options)
        analysed = text_stages.analyse_text(corpus, analysis, work)
        lexicon = work.run(
            "Counting words", Lexicon, text_stages.learn_lexicon, analysed, corpus.size
        )
        tasks = [
            (*shard, lexicon, corpus.size, options.titles)
            for shard in zip(corpus.shards, analysed, strict=True)
        ]
        described = work.map("Making vectors", Collection, text_stages.describe, tasks)
        documents = work.run("Making vectors", Collection, pool, described)

        distinct = work.run(
            "Finding copies", tree_stages.Distinct, tree_stages.find_distinct, documents, lexicon
        )
        companions = tree_stages.accompany(documents, distinct, work)
        layout = tree_stages.arrange(documents, distinct, work)
        hierarchy, centroids = tree_stages.summarise(documents, layout, work)

        parts = Parts(
            documents,
            layout,
            lexicon,
            companions,
            hierarchy,
            centroids,
            np.empty((0, 0), np.float32),
        )
        info = IndexInfo(analysis=analysis, has_titles=options.titles)
        write_index(publication.draft, parts, info, progress)
        publication.publish()
        return BuildSummary(
            documents=corpus.size,
            wordless=corpus.size - layout.load().joins.size,
            replaced=corpus.replaced,
            terms=lexicon.load().terms.size,
            nodes=hierarchy.load().starts.size,
            language=analysis.language,
            size_bytes=publication.target.stat().st_size,
            resumed=work.reused > 0,
        )
