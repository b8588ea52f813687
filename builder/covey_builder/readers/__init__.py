"""Reading corpora: files, folders, standard input and search engines, as batches of documents."""

from covey_builder.readers.corpus import read_corpus, read_ids
from covey_builder.readers.options import FORMATS, ReadOptions
from covey_builder.readers.rejects import Rejects

__all__ = ["FORMATS", "ReadOptions", "Rejects", "read_corpus", "read_ids"]
