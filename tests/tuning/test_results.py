"""The tuning file and the table."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import tritonx
from tritonx.cli.main import main
from tritonx.tuning import Result, read_results
from tritonx.tuning.files import save_results

VERSION_1 = Path(__file__).with_name("version_1.json")
ENTRY = {"kernel": "k", "card": "c", "triton": "3.9.0", "ir": "00"}


def file_with(**fields):
    return json.dumps({"version": 1, "kernels": [ENTRY | fields]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "tuning.json:1:1: error: the tuning file is damaged"),
        (file_with()[:-9], "damaged"),
        ('{\n<<<<<<< HEAD\n"version": 1}', "tuning.json:2:1"),
        ("[]", "not a tuning file"),
        ('{"name": "a package"}', "not a tuning file"),
        ('{"version": 1, "kernels": [3]}', "damaged"),
        ('{"version": 3}', "version 3, which needs a newer tritonx"),
        (file_with(before="soon"), '"before" cannot be "soon"'),
        (file_with(before=float("inf")), '"before" cannot be Infinity'),
        (file_with(launches=0), '"launches" cannot be 0'),
        (file_with(notes=[1]), '"notes" cannot be'),
        (file_with(choice={"warps": "4"}), '"choice" cannot be'),
        (file_with(choice={"stages": 4}), "stages"),
        (file_with(choice={"layouts": [1]}), '"choice" cannot be'),
        (file_with(choice={"warps": 4}).replace('n": 1', 'n": 2'), '"choice" cannot be'),
        ('{"version": 2, "kernels": [{"kernel": "k"}]}', 'has no "card"'),
        ("\udcff\udcfe\x00", "damaged"),
    ],
)
@pytest.mark.parametrize("block", [tritonx.tune, tritonx.tuned])
def test_a_damaged_or_newer_file_is_refused_and_kept(file, block, text, message):
    file.write_bytes(content := text.encode(errors="surrogateescape"))
    with pytest.raises(tritonx.Error) as refusal, block(file):
        pytest.fail("the block must not run")
    assert message in str(refusal.value) and str(file) in str(refusal.value)
    assert file.read_bytes() == content and [*file.parent.iterdir()] == [file]


def test_writers_at_the_same_time_lose_nothing(file):
    results = [Result(f"kernel{n:02}", "card", "3.9.0", "00") for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: save_results(file, [each]), results))
    assert read_results(file) == results


def test_an_unfinished_entry_never_replaces_a_finished_one(file):
    finished = Result(**ENTRY, choice={"warps": 2})
    for each in (replace(finished, done=False), finished, Result(**ENTRY, done=False)):
        save_results(file, [each])
    assert read_results(file) == [finished]


def test_a_rank_that_found_no_gain_leaves_the_winner_of_another(file):
    winner = Result(**ENTRY, choice={"warps": 2}, done=False)
    save_results(file, [winner, Result(**ENTRY)])
    assert read_results(file) == [winner]
    save_results(file, [Result(**ENTRY)], outdated=[winner])
    assert read_results(file) == [Result(**ENTRY)]


def test_version_1_opens_whole_and_is_rewritten_only_with_a_change(file):
    file.write_text(VERSION_1.read_text())
    (old,) = read_results(file)
    assert [*old.choice] == ["ttgir-warps", "layouts"] and old.speedup == 2
    save_results(file, [old])
    assert file.read_text() == VERSION_1.read_text()
    save_results(file, [new := Result(**ENTRY)])
    assert json.loads(file.read_text())["version"] == 2 and read_results(file) == [new, old]


def test_unknown_keys_and_kinds_survive_a_save(file):
    entry = ENTRY | {"owner": "me", "choice": [{"kind": "magic", "value": [1], "since": 3}]}
    file.write_text(json.dumps({"version": 2, "project": "mine", "kernels": [entry]}))
    save_results(file, [Result("later", "c", "3.9.0", "01")])
    content = json.loads(file.read_text())
    assert (content["project"], content["kernels"][0]) == ("mine", entry)


def test_a_read_only_file_is_not_replaced(file):
    file.write_text(VERSION_1.read_text())
    file.chmod(0o444)
    with pytest.raises(tritonx.Error, match="read-only"):
        save_results(file, [Result(**ENTRY)])
    assert file.read_text() == VERSION_1.read_text()


def test_a_link_to_the_file_stays_a_link(file):
    (link := file.with_name("link.json")).symlink_to(file)
    save_results(link, [Result(**ENTRY)])
    assert link.is_symlink() and len(read_results(file)) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "cannot read missing.json"),
        (["--apply", "missing.json", __file__], "cannot read missing.json"),
        (["new.json", "missing.py"], "cannot run missing.py"),
        (["new.json", "--exact", __file__], "options come before"),
        (["--exact", "new.json"], "expected a script"),
        (["--apply", "--exact", "new.json", __file__], "--apply searches nothing"),
        (["--budget", "-1", "new.json", __file__], "expected a budget"),
        (["--exact", "--fast-math", "new.json", __file__], "cannot be exact"),
        (["--replay", __file__, "new.json"], "is not a recording"),
        ([".", __file__], "not a plain file"),
    ],
)
def test_the_command_refuses(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["tune", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not [*tmp_path.iterdir()]
