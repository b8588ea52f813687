"""Reading corpora: files, folders, standard input and search engines, as batches of documents."""

from covey_builder.readers.corpus import read_corpus, read_ids
from covey_builder.readers.options import FORMATS, ReadOptions
from covey_builder.readers.rejects import Rejects
from covey_builder.readers.streams import display_name, is_url

__all__ = ["FORMATS", "ReadOptions", "Rejects", "display_name", "is_url", "read_corpus", "read_ids"]
