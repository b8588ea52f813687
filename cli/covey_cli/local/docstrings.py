"""The demo's corpus: the docstrings of the installed Python, numpy and scipy.

Sources are parsed and never imported, so none of their code runs.
"""

import ast
import re
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from covey_builder.progress import Progress
from covey_builder.readers.batch import Batch
from covey_cli.local.prose import prose, split_summary

NAME = "Docstrings of Python, numpy and scipy"
AMBIGUOUS_WORDS = ("filter", "window", "root", "tree", "stream", "frame")
# The verbs and fillers of every docstring, whatever its subject.
STOP_WORDS = (
    "calculate", "calculates", "compute", "computes", "default", "false", "given", "optional",
    "return", "returned", "returns", "self", "specified", "true",
)  # fmt: skip

_PACKAGES = ("numpy", "scipy")
# Tests, programs, generated tables and the copies of other projects.
_SKIPPED = {
    "__pycache__", "_external", "_lib", "conftest", "distutils", "encodings", "ensurepip", "f2py",
    "idlelib", "lib2to3", "pydoc_data", "test", "testing", "tests", "turtledemo",
}  # fmt: skip
_WORD = re.compile(r"\w+")
_FEWEST_WORDS = 6
_OPENING_WORDS = 25


def versions() -> list[str]:
    """All that the corpus depends on."""
    return [sys.version, *map(version, _PACKAGES)]


def read_docstrings(progress: Progress) -> Iterator[Batch]:
    """A document's id is its object's name, and its title the docstring's first sentence."""
    modules = list(_modules())
    documents: dict[str, tuple[str, str]] = {}
    openings = set()
    for done, (module, path) in enumerate(modules, 1):
        for name, docstring in _docstrings(module, path):
            text = prose(docstring)
            words = _WORD.findall(text)
            # Related functions often share a docstring up to its last words. Keep one of them.
            opening = " ".join(words[:_OPENING_WORDS]).casefold()
            if len(words) >= _FEWEST_WORDS and opening not in openings:
                openings.add(opening)
                documents.setdefault(name, split_summary(text))
        progress("Reading docstrings", done, len(modules))
    titles, texts = map(list, zip(*documents.values(), strict=True))
    yield Batch(NAME, range(1, len(documents) + 1), list(documents), titles, texts)


def _modules() -> Iterator[tuple[str, Path]]:
    """Each source file, with the name under which it is public."""
    library = Path(sysconfig.get_path("stdlib"))
    roots = [library / name for name in sorted(sys.stdlib_module_names - _SKIPPED)]
    roots += [Path(spec.origin or "").parent for spec in map(find_spec, _PACKAGES) if spec]
    for root in roots:
        if root.with_suffix(".py").is_file():
            # `_pydecimal` and `_pyio` are the Python twins of modules written in C.
            yield root.name.removeprefix("_py"), root.with_suffix(".py")
        for path in sorted(root.rglob("*.py")):
            parts = path.relative_to(root).with_suffix("").parts
            if _SKIPPED.isdisjoint(parts):
                yield _public_name(root.name, parts), path


def _public_name(package: str, parts: tuple[str, ...]) -> str:
    name = ".".join([package, *takewhile(lambda part: part[0] != "_", parts)])
    return "numpy" if name == "numpy.lib" else name


def _docstrings(module: str, path: Path) -> Iterator[tuple[str, str]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
    except OSError, SyntaxError, ValueError:
        return
    yield from _definitions(module, tree.body)


def _definitions(scope: str, body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    for node in body:
        match node:
            case ast.ClassDef(name) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                if name[0] == "_":
                    continue
                # scipy.stats documents its `norm` on the class `norm_gen`.
                yield f"{scope}.{name.removesuffix('_gen')}", ast.get_docstring(node) or ""
                if isinstance(node, ast.ClassDef):
                    yield from _definitions(f"{scope}.{name}", node.body)
            # How numpy and scipy document what they wrote in C.
            case ast.Expr(
                ast.Call(
                    ast.Name("add_newdoc"), [*_, ast.Constant(str(name)), ast.Constant(str(text))]
                )
            ) if name[0] != "_":
                yield f"{scope}.{name}", text
