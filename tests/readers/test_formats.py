"""One corpus, saved in every ordinary way, gives the same documents."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sys
import tracemalloc
from compression import zstd

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from covey_builder.readers import Rejects, read_corpus, read_id_lines, streams
from covey_core.errors import CoveyError

FIELDS = ("id", "title", "text")
ROWS = [
    ("007", "Café", "Crème brûlée, “fresh”; €5"),
    ("7", "Quotes", 'He said "hi", twice'),
    ("12345678901234567890123", "", "Line one\nline two"),
]
RECORDS = [dict(zip(FIELDS, row, strict=True)) for row in ROWS]
HITS = [{"_id": i, "_source": {"id": "inner", "title": t, "text": x}} for i, t, x in ROWS]


def lines(values, **options):
    return "".join(json.dumps(value, ensure_ascii=False, **options) + "\n" for value in values)


def table(separator=",", header=FIELDS, rows=ROWS, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows([header, *rows])
    return text.getvalue()


def parquet(records=RECORDS):
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), data)
    return data.getvalue()


TEXTS = {
    "lines.jsonl": lines(RECORDS),
    "gaps.jsonl": "\n" + lines(RECORDS).replace("\n", "\n \n").rstrip(),
    "capitals.jsonl": lines({key.upper(): value for key, value in r.items()} for r in RECORDS),
    "array.json": lines([RECORDS]),
    "indented.json": lines([RECORDS], indent=2),
    "objects.json": lines(RECORDS, indent=2),
    "wrapped.json": lines([{"documents": RECORDS}], indent=2),
    "beside.json": lines(
        [{"count": 3, "tags": ["a"], "links": [{"rel": "self"}], "rows": RECORDS}]
    ),
    "feed.json": lines([{"id": "feed", "title": "News", "items": RECORDS}], indent=1),
    "nested.json": lines([{"ok": True, "data": {"page": {"items": RECORDS}}}]),
    "pages.jsonl": lines({"page": n, "items": [record]} for n, record in enumerate(RECORDS)),
    "dump.ndjson": lines(HITS),
    "response.json": lines([{"took": 1, "hits": {"hits": HITS}}]),
    "solr.json": lines([{"responseHeader": {}, "response": {"docs": RECORDS}}], indent=1),
    "bulk.ndjson": lines(x for h in HITS for x in ({"index": {"_id": h["_id"]}}, h["_source"])),
    "commas.csv": table(),
    "semicolons.csv": table(";"),
    "bars.csv": table("|", quoting=csv.QUOTE_ALL),
    "tabs.tsv": table("\t"),
    "header.csv": table(header=(" ID", "Title ", "TEXT")),
    "titled.csv": "Export of 3 May,,\nid,2024,\n\n" + table() + ",,\n\n",
    "excel.csv": "sep=;\n" + table(";"),
    "padded.csv": table(header=(*FIELDS, "", ""), rows=[(*row, "", "") for row in ROWS]),
    "joined.csv": table(rows=ROWS[:1]) + table(rows=ROWS[1:]),
}
SAVINGS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "returns": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", TEXTS)
def test_every_saving_of_every_format(save, read, name, saving):
    data = SAVINGS[saving](TEXTS[name])
    assert read(save(name, data)) == ROWS
    assert read(save("no-suffix", data)) == ROWS


@pytest.mark.parametrize("block_bytes", [64, 65, 66, 67, 71])
@pytest.mark.parametrize("saving", SAVINGS)
def test_blocks_may_end_anywhere(save, read, monkeypatch, saving, block_bytes):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block_bytes)
    for name, text in TEXTS.items():
        assert read(save(name, SAVINGS[saving](text))) == ROWS, name


@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress]
)
@pytest.mark.parametrize("data", [lines(RECORDS).encode(), table().encode(), parquet()], ids=len)
def test_files_and_standard_input(save, read, monkeypatch, data, compress):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(compress(data))))
    assert read("-") == read(save("corpus", compress(data))) == ROWS


def test_windows_1252_may_first_show_late(save, read):
    rows = [(str(n), "", " ".join(["plain"] * 200)) for n in range(2000)] + ROWS
    assert read(save("late.csv", table(rows=rows).encode("cp1252"))) == rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_long_first_line_of_wide_characters(save, read, encoding):
    for padding in range(4):
        text = "x" * padding + "😀" * 3000
        path = save("wide.jsonl", lines([{"id": 1, "text": text}]).encode(encoding))
        assert read(path) == [("1", "", text)]


@pytest.mark.parametrize("gap", [0, 60_000])
@pytest.mark.parametrize("layout", ["lines", "array", "table"])
def test_a_stray_byte_before_any_other_accent_is_one_bad_record(save, read, layout, gap):
    rows = [*((str(n), "", "plain." * 15) for n in range(gap)), ("München", "", "Straße")]
    records = [dict(zip(FIELDS, row, strict=True)) for row in [("bad", "", "caf?"), *rows]]
    text = {
        "lines": lambda: lines(records),
        "array": lambda: lines([records]),
        "table": lambda: table(rows=[record.values() for record in records]),
    }[layout]()
    path = save("stray", text.encode().replace(b"?", b"\xe9"))
    with pytest.raises(CoveyError, match=r"line [12]: .*encoding"):
        read(path)
    assert read(path, rejects=Rejects(1)) == rows


@pytest.mark.parametrize(
    "texts", [["café"], ["£5"], ["it’s"], ["NESCAFÉ®", "„groß“", "Grüße"], ["Ærø"] * 500]
)
def test_windows_1252_is_known_by_little_and_may_look_like_utf8(save, texts):
    data = table(rows=[(n, "", text) for n, text in enumerate(texts)]).encode("cp1252")
    (batch,) = reader = read_corpus([save("a.csv", data)])
    assert (batch.texts, reader.findings.encodings) == (texts, {"cp1252"})


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("header", [(), ("ID", "Title", "Text")])
def test_a_table_without_a_header(save, read, separator, header):
    path = save("a.csv", table(separator, header))
    assert read(path, columns=FIELDS) == ROWS
    if not header:
        with pytest.raises(CoveyError, match=r"--number-records.*--columns A,B,C"):
            read(path)


def test_a_plain_list_is_a_table_of_one_column(save, read):
    texts = ["Smith, Ann", "text", 'a 6" nail; steel']
    path = save("names.txt", "\n".join(texts))
    rows = read(path, columns=("text",), number_records=True)
    assert [text for *_, text in rows] == texts


def test_several_lists_of_records_are_named(save, read):
    path = save("a.json", lines([{"posts": RECORDS, "meta": {"users": [{"id": 1}]}}]))
    with pytest.raises(CoveyError, match=r"several lists of records: 'posts', 'meta.users'"):
        read(path, rejects=Rejects(5))


def test_a_document_is_not_taken_for_a_wrapper(save, read):
    record = {"id": "a", "title": "T", "comments": [{"id": "c", "text": "x"}]}
    assert read(save("a.json", lines([record | {"text": "y"}]))) == [("a", "T", "y")]
    path = save("b.json", lines([record, {"id": "b", "text": "y"}]))
    assert read(path) == [("a", "T", ""), ("b", "", "y")]


def solr(records, found=3, exact=True):
    header = {"status": 0, "QTime": 1, "params": {"q": "*:*", "cursorMark": "*"}}
    response = {"numFound": found, "start": 0, "numFoundExact": exact, "docs": records}
    return lines([{"responseHeader": header, "response": response, "nextCursorMark": "AoE"}])


def elastic(records, found=3, relation="eq"):
    hits = [{"_id": record["id"], "_source": record} for record in records]
    return lines([{"hits": {"total": {"value": found, "relation": relation}, "hits": hits}}])


@pytest.mark.parametrize("response", [solr, elastic])
def test_responses_must_together_hold_every_hit(save, read, response):
    first, last = save("1.json", response(RECORDS[:2])), save("2.json", response(RECORDS[2:]))
    other = save("other.json", response([{"id": "x", "text": "y"}], 1))
    assert read(first, last, save("3.json", response([]))) == ROWS
    assert read(first, allow_top_hits=True) == ROWS[:2]
    for sources in ([first], [first, first], [first, other]):
        with pytest.raises(CoveyError, match=r"1\.json .* at least 3 documents, .* only 2 "):
            read(*sources, rejects=Rejects(5))
    assert read(save("0.json", response(RECORDS[:2], 2)), last, first)[:3] == ROWS


@pytest.mark.parametrize("response", [solr(RECORDS, exact=False), elastic(RECORDS, 3, "gte")])
def test_a_total_that_is_a_lower_bound_means_more(save, read, response):
    with pytest.raises(CoveyError, match="at least 4 documents"):
        read(save("a.json", response))


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ({"responseHeader": {"partialResults": True}, "response": {"docs": RECORDS}}, "partialR"),
        ({"_clusters": {"total": 2, "skipped": 1}, "hits": {"hits": HITS}}, "_clusters.skipped"),
        ({"_shards": {"total": 2, "failed": 1}, "hits": {"hits": HITS}}, "1 of 2 shards"),
        ({"id": "async", "is_partial": True, "response": {"hits": {"hits": HITS}}}, "early"),
    ],
)
def test_a_partial_response_cannot_be_skipped(save, read, response, cause):
    with pytest.raises(CoveyError, match=f"incomplete: .*{cause}"):
        read(save("a.json", lines([response])), rejects=Rejects(5), allow_top_hits=True)


@pytest.mark.parametrize("name", ["export", "export.csv"])
@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("XML", '<?xml version="1.0"?>\n<docs><doc id="1"/></docs>'.encode("utf-16")),
        ("XML", "<add>\n  <doc>id,text</doc>\n</add>"),
        ("HTML", "<!DOCTYPE html>\n<table></table>"),
        ("RIS", "\ufeffProvider: A library\r\n\r\nTY  - JOUR\r\nTI  - Title\r\nER  - "),
        ("BibTeX", "% Exported\n@article{key,\n title={T}}"),
        ("MEDLINE", "\nPMID- 1\nTI  - Title"),
        ("mbox", "From a@example.com Sat Jan  3 01:05:34 1996\n"),
        ("YAML", "- id: 1\n  text: a\n"),
        ("SQL", "-- A dump\nCREATE TABLE docs (id, text);"),
        ("PDF", b"%PDF-1.7\n\xe2\xe3"),
        ("SQLite", b"SQLite format 3\0"),
        ("tar", gzip.compress(b"a.txt".ljust(257, b"\0") + b"ustar\x0000")),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
def test_a_format_that_is_not_read_is_named(save, read, name, format, content):
    with pytest.raises(CoveyError, match=f" is (an? )?{format}"):
        read(save(name, content), number_if_no_ids=True)


def test_one_damaged_line_does_not_garble_the_others(save, read):
    path = save("damaged.csv", table().encode() + b"bad,,caf\xc3\n")
    with pytest.raises(CoveyError, match=r"line 6: .*encoding"):
        read(path)
    assert read(path, rejects=Rejects(1)) == ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Это простой русский текст о погоде и жизни"),
        ("gb18030", "今天的天气很好我们去公园散步"),
    ],
)
def test_other_encodings_must_be_named(save, read, encoding, text):
    path = save("other.csv", f"id,text\n1,{text}\n".encode(encoding))
    with pytest.raises(CoveyError, match=f"--encoding {encoding}"):
        read(path)
    assert read(path, encoding=encoding) == [("1", "", text)]


def test_a_wrongly_named_encoding_is_refused(save, read):
    with pytest.raises(CoveyError, match="as utf-16"):
        read(save("a.csv", "id,text\n1,a\n"), encoding="utf-16")


def test_plain_tsv_keeps_its_quotes(save, read):
    texts = ['"Hello" she said', '"never closed', "last"]
    path = save("a.tsv", "id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts)))
    assert [text for *_, text in read(path)] == texts


def test_quotes_that_may_join_tsv_rows_are_ambiguous(save, read):
    path = save("a.tsv", 'id\ttext\n1\t"open\n2\tnail of 6"\n')
    with pytest.raises(CoveyError, match=r"line 2: .*--format plain-tsv"):
        read(path)
    assert read(path, format="plain-tsv") == [("1", "", '"open'), ("2", "", 'nail of 6"')]
    assert read(path, format="csv") == [("1", "", "open\n2\tnail of 6")]


def test_a_folder_of_texts(save, read, tmp_path):
    save("notes/b/Café menu.txt", "Crème\r\n".encode("cp1252"))
    save("notes/a.md.gz", gzip.compress(b"first"))
    save("notes/.DS_Store", b"\0")
    (tmp_path / "notes/b/loop").symlink_to(tmp_path / "notes")
    expected = [("a.md.gz", "a", "first"), ("b/Café menu.txt", "Café menu", "Crème")]
    assert read(tmp_path / "notes") == expected

    save("notes/photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    (tmp_path / "notes/gone.txt").symlink_to("nowhere")
    with pytest.raises(CoveyError, match=r"gone\.txt: No such file"):
        read(tmp_path / "notes")
    assert read(tmp_path / "notes", rejects=Rejects(2)) == expected


def test_a_file_called_dash_in_a_folder_is_not_standard_input(save, read, monkeypatch):
    monkeypatch.chdir(save("notes/-", "a stray file").parent)
    assert read(".") == [("-", "-", "a stray file")]


def test_a_folder_of_parts(save, read, tmp_path):
    save("export/part-1.parquet", parquet(RECORDS[1:]))
    save("export/part-0.parquet", parquet(RECORDS[:1]))
    save("export/_SUCCESS", "")
    assert read(tmp_path / "export") == ROWS

    save("export/README", "About this export")
    with pytest.raises(CoveyError, match=r"README.*--format"):
        read(tmp_path / "export")
    assert read(tmp_path / "export", format="parquet") == ROWS


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl.gz", gzip.compress(lines(RECORDS).encode())[:-20], "cut short"),
        ("a.jsonl.gz", gzip.compress(lines(RECORDS).encode())[:-8] + bytes(8), "damaged"),
        ("a.jsonl.zst", zstd.compress(lines(RECORDS).encode())[:-20], "cut short"),
        ("a.jsonl.zst", zstd.compress(lines(RECORDS).encode()) + bytes(8), "damaged"),
        ("a.json", lines([RECORDS])[:-2], "cut short"),
        ("a.json", lines([RECORDS], indent=1)[:-20], "line 15: .*cut short"),
        ("a.json", '[{"id": 1, "text": ""},\n{"id": oops, "text": ""}]', "line 2: .* at 'oops"),
        ("a.json", "[" + '{"a":' * 100_000, "nested too deeply"),
        ("a.json", lines([{"timed_out": True, "hits": {"hits": HITS}}]), "timed out"),
        ("a.json", '{"id": 1, "text": ' + "[" * 400 + "]" * 400 + "}", "nested too deeply"),
        ("a.json", lines([{"_shards": [], "hits": {"hits": HITS}}]), "malformed"),
        ("a.jsonl", lines([{"index": {"_id": 1}}]), "line 1: no document follows"),
        ("a.parquet", parquet()[:-30], "as Parquet"),
        ("a.parquet", parquet([{"key": 1, "text": ""}]), "no field 'id'. It has 'key', 'text'"),
        ("a.xlsx", b"PK\x03\x04", "save it as CSV"),
        ("a.bin", b"notes.txt".ljust(512, b"\0"), "neither text nor Parquet"),
        ("a.csv", "Report\nkey;body\n1;x\n", "no field 'id'. It has 'key', 'body'"),
        ("a.csv", "id,text,text\n1,a,b\n", "more than one column 'text'"),
        ("a.csv", "id,text\n1,one, two\n", "line 2: the header has 2 cells, but this row has 3"),
        ("a.csv", 'id,text\n1,"cut', "line 2: its quotes do not pair up"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "data",
)
def test_a_broken_file_is_named_with_its_fault(save, read, name, data, message):
    with pytest.raises(CoveyError, match=f"{name}.*{message}"):
        read(save(name, data))


def test_a_missing_file_is_found_before_any_is_read(save, tmp_path):
    sources = [str(save("a.jsonl", lines(RECORDS))), str(tmp_path / "typo.jsonl")]
    with pytest.raises(CoveyError, match=r"typo\.jsonl: No such file"):
        next(read_corpus(sources))


def test_progress_counts_every_byte(save):
    paths = [save("a.gz", gzip.compress(table().encode())), save("b.parquet", parquet())]
    reports = []
    list(read_corpus(list(map(str, paths)), progress=lambda *report: reports.append(report)))
    total = sum(path.stat().st_size for path in paths)
    assert reports == sorted(reports)
    assert reports[-1] == (total, total)


@pytest.mark.parametrize(
    "write",
    [lines, lambda r: lines([r]), lambda r: table(rows=[x.values() for x in r]), parquet],
    ids=["lines", "array", "table", "parquet"],
)
def test_memory_does_not_grow_with_the_file(save, write):
    records = [{"id": str(n), "title": "", "text": f"{n:05}." * 2000} for n in range(2500)]
    path = save("large", write(records))
    tracemalloc.start()
    try:
        sizes = [sum(map(len, batch.texts)) for batch in read_corpus([str(path)])]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(sizes) == 30_000_000
    assert peak < 15_000_000


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_list_of_ids(save, saving):
    path = save("ids.txt", SAVINGS[saving]("007\n\n7 \na b\ncafé"))
    assert [line.tidied for line in read_id_lines(str(path))] == ["007", "7", "a b", "café"]


@pytest.mark.parametrize("fault", [b"\0", b"\xff"])
def test_a_list_of_ids_names_the_line_that_is_not_text(save, fault):
    path = save("ids.txt", b"007\n\na" + fault + b"\nb")
    with pytest.raises(CoveyError, match=r"ids\.txt, line 3: .*encoding"):
        read_id_lines(str(path), "utf-8")
