"""Regenerate the Python stubs in client/covey/v1, or with --check, fail if they are stale."""

import argparse
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PROTOS = Path(__file__).parent
CLIENT = PROTOS.parent / "client"


def generate(out: Path) -> list[Path]:
    """Write the stubs under `out` and return their paths within it."""
    scripts = Path(sysconfig.get_path("scripts"))
    command = [sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={PROTOS}"]
    command += [f"--python_out={out}", f"--grpc_python_out={out}"]
    for plugin in ("mypy", "mypy_grpc"):
        command += [f"--plugin={scripts / f'protoc-gen-{plugin}'}", f"--{plugin}_out=quiet:{out}"]
    subprocess.run([*command, *map(str, PROTOS.rglob("*.proto"))], check=True)
    return sorted(path.relative_to(out) for path in out.rglob("*_pb2*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing")
    check = parser.parse_args().check
    with tempfile.TemporaryDirectory() as folder:
        for stub in generate(Path(folder)):
            fresh, committed = folder / stub, CLIENT / stub
            if not check:
                shutil.copyfile(fresh, committed)
            elif not committed.exists() or committed.read_bytes() != fresh.read_bytes():
                sys.exit(f"{committed} is stale. Run: python protos/generate.py")


if __name__ == "__main__":
    main()
