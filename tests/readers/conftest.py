import pytest

from covey_builder.readers import ReadOptions, read_corpus


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    """Read sources into (id, title, text) rows. Other keywords are `ReadOptions`."""

    def rows(*sources, rejects=None, **options):
        batches = read_corpus(list(map(str, sources)), ReadOptions(**options), rejects)
        return [row for b in batches for row in zip(b.ids, b.titles, b.texts, strict=True)]

    return rows
