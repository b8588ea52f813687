"""A view as a file to download."""

import csv
import io
import json
import re

from google.protobuf.json_format import MessageToDict

from covey_cli.explorer.views import View

# A spreadsheet whose separator is a semicolon or a tab may also start a cell after one.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def as_json(view: View) -> str:
    """Covey's response, as `covey cluster --json` prints it."""
    fields = MessageToDict(
        view.response, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    return json.dumps(fields, ensure_ascii=False, indent=2) + "\n"


def as_csv(view: View, pick: frozenset[int]) -> str:
    """A row for each listed document."""
    file = io.StringIO()
    file.write("\ufeff")  # Without it, Excel does not read UTF-8.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["rank", "id", "title", "topic", "label", "topic_size"])
    for rank, doc_id, topic in view.rows(pick):
        document = [rank, _inert(doc_id), _inert(view.found.fetch(doc_id).title)]
        cluster = view.response.clusters[topic - 1] if topic else None
        columns = [topic, _inert(cluster.label), cluster.size] if cluster else [None] * 3
        writer.writerow([*document, *columns])
    return file.getvalue()


def _inert(text: str) -> str:
    return _FORMULA.sub(r"\1'", text)
