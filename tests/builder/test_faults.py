"""Whatever stops a build or an update, the old index stays whole."""

import gzip
import itertools
import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from corpora import as_batch, topic_corpus, write_jsonl
from covey_builder.building import build
from covey_builder.options import BuildOptions
from covey_builder.updating import update
from covey_core import CoveyError
from servers import wait_until

DOCUMENTS = topic_corpus(620, seed=1, prefix="new/")


def run_build(path, progress=lambda *_: None):
    return build([as_batch(DOCUMENTS)], path, progress=progress)


def run_update(path, progress=lambda *_: None):
    return update(path, [as_batch(DOCUMENTS)], ["space-0"], progress=progress).summary


def interrupt_at(stage):
    def progress(title, done, _total):
        if title == stage and done:
            raise KeyboardInterrupt

    return progress


def stop(run, path, stage):
    with pytest.raises(KeyboardInterrupt):
        run(path, interrupt_at(stage))


def work_files(path):
    return [file for file in path.parent.rglob("*") if file.is_file() and file != path]


@pytest.mark.parametrize("run", [run_build, run_update])
def test_ctrl_c_at_every_stage_can_be_resumed(built, small_tasks, run):
    small_tasks()
    old, steps = built.read_bytes(), []
    expected = run(built, lambda *step: steps.append(step)).info.index_id
    # Each time that a stage has done its first task, while others run.
    for last in [n for n, (_, done, _) in enumerate(steps) if done == 1]:
        built.write_bytes(old)
        counter = itertools.count(last, -1)

        def progress(*_, counter=counter):
            if not next(counter):
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt) as raised:
            run(built, progress)
        assert "unchanged" in raised.value.__notes__[0]
        assert built.read_bytes() == old
        summary = run(built)
        assert summary.info.index_id == expected
        assert summary.resumed
        assert list(built.parent.iterdir()) == [built]


def test_a_resumed_build_skips_finished_stages_and_keeps_no_text_past_them(path):
    stop(run_build, path, "Growing the tree")
    assert not any(DOCUMENTS[0].text.encode() in file.read_bytes() for file in work_files(path))
    assert (path.parent / ".docs.covey.work").stat().st_mode & 0o077 == 0
    stages = set()
    run_build(path, lambda title, *_: stages.add(title))
    assert stages == {"Summing centroids", "Writing"}


def test_torn_work_files_are_not_resumed(path):
    expected = run_build(path).info.index_id
    stop(run_build, path, "Growing the tree")
    largest = max(work_files(path), key=lambda file: file.stat().st_size)
    largest.write_bytes(bytes(4096) + largest.read_bytes()[4096:])
    summary = run_build(path)
    assert (summary.resumed, summary.info.index_id) == (False, expected)


def test_other_input_or_options_start_afresh(path):
    for documents, options in (
        (DOCUMENTS[:-1], BuildOptions()),
        (DOCUMENTS, BuildOptions(titles=False)),
    ):
        stop(run_build, path, "Growing the tree")
        assert not build([as_batch(documents)], path, options).resumed


def test_a_mistyped_command_does_not_cost_the_interrupted_work(path, covey):
    stop(run_build, path, "Growing the tree")
    assert covey("build", "no such file", "--out", path).exit_code == 1
    assert run_build(path).resumed


# Forks for each stage, as a new interpreter for each would take long.
KILLER = """
import json, os, runpy, signal, sys
from pathlib import Path
run, path = runpy.run_path(sys.argv[1])[sys.argv[2]], Path(sys.argv[3])
old, stages, outcomes = path.read_bytes(), {}, {}
expected = run(path, lambda title, *_: stages.setdefault(title)).info.index_id
for stage in stages:
    path.write_bytes(old)
    if not (child := os.fork()):
        run(path, lambda t, done, _: t == stage and done and os.kill(os.getpid(), signal.SIGKILL))
        os._exit(0)
    status, is_whole = os.waitpid(child, 0)[1], path.read_bytes() == old
    summary = run(path)
    outcomes[stage] = [status, is_whole, summary.resumed, summary.info.index_id == expected]
print(json.dumps(outcomes))
"""


@pytest.mark.parametrize("run", ["run_build", "run_update"])
def test_kill_9_at_every_stage_can_be_resumed(built, run):
    command = [sys.executable, "-c", KILLER, __file__, run, built]
    outcomes = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))
    assert len(outcomes) >= 7
    assert outcomes == {stage: [signal.SIGKILL, True, True, True] for stage in outcomes}
    assert list(built.parent.iterdir()) == [built]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_with_a_plain_message(built, number):
    old, command = built.read_bytes(), [sys.executable, "-m", "covey_cli", "build", "-"]
    with subprocess.Popen(
        [*command, "--out", built],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: any(built.parent.glob(".*/scratch")))
        process.send_signal(number)
        assert process.wait() == 128 + number
        message = process.stderr.read().decode().splitlines()[-1]
    assert message == f"Interrupted. Any index at {built} is unchanged."
    assert built.read_bytes() == old
    assert list(built.parent.iterdir()) == [built]


@pytest.mark.parametrize("run", [run_build, run_update])
def test_a_full_disk_at_any_stage_leaves_only_the_old_index(built, run):
    old, stages = built.read_bytes(), {}
    size = run(built, lambda title, *_: stages.setdefault(title)).size_bytes
    built.write_bytes(old)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(room):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))

    ends = [("Writing", room) for room in (size // 2, size - 4096, size - 1)]
    for stage, room in [(None, 100), *((stage, 100) for stage in stages), *ends]:
        try:
            fill(usual[0] if stage else room)
            with pytest.raises(CoveyError, match=r"Cannot write .*(too large|is full).*unchanged"):
                run(built, lambda title, *_: title == stage and fill(room))  # noqa: B023
        finally:
            fill(usual[0])
        assert built.read_bytes() == old
        assert list(built.parent.iterdir()) == [built]


@pytest.mark.parametrize("command", [("build", "--out"), ("update",)])
def test_an_unreadable_source_leaves_only_the_old_index(built, covey, tmp_path, command):
    old, good = built.read_bytes(), write_jsonl(DOCUMENTS, tmp_path / "good.jsonl")
    (cut := tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(b'{"id": "a"}\n' * 9)[:-9])
    for source in (cut, tmp_path / "missing.jsonl"):
        result = covey(*command, built, *["--add"] * ("update" in command), good, source)
        assert result.exit_code == 1
        assert source.name in result.stderr
        assert built.read_bytes() == old
        assert list(built.parent.iterdir()) == [built]
