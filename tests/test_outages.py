"""What could not be read is never taken for deleted."""

import shutil
import threading
import time

import pytest

from noesis_assets.config.source import SyncOptions
from noesis_assets.discovery import folder
from noesis_assets.resources.converter.pool import Converter
from noesis_assets.stages.pipeline import run_stage
from tests.support.access import denied
from tests.support.files import pdf, prose


def behind(report):
    return {problem.path: problem.reason for problem in report.problems if problem.behind}


@pytest.mark.parametrize(
    ("locked", "named"), [("sub/a.md", "sub/a.md"), ("sub", "sub"), ("", ""), ("sub/.gitignore", "sub")]
)
def test_unreadable_things_are_kept_and_named(world, locked, named):
    for name in ("sub/a.md", "b.md", "sub/.gitignore"):
        world.write(name, prose(name))
    world.sync()
    chunks = world.chunks()
    with denied(world.root / locked):
        for flags in ({}, {"allow_removals": True}):
            problems = behind(world.sync(**flags))
            assert list(problems) == [named]
            assert "permission denied" in problems[named]
    assert world.chunks() == chunks
    assert world.embeds() == 0
    world.assert_exact()


@pytest.mark.parametrize("event", ["missing", "empty", "mostly gone"])
def test_a_mass_removal_needs_confirming(world, event):
    for n in range(40):
        world.write(f"{n}.md", f"note {n}")
    world.sync()
    gone = range(21 if event == "mostly gone" else 40)
    for n in gone:
        world.delete(f"{n}.md")
    if event == "missing":
        world.root.rmdir()
    for _ in range(2):
        assert "--allow-removals" in behind(world.sync())[""]
        assert len(world.chunks()) == 40
    assert world.sync(allow_removals=True).counts["removed"] == len(gone)
    world.root.mkdir(exist_ok=True)
    world.assert_exact()


def test_a_drive_that_comes_back_costs_nothing(world):
    world.write("a.md", prose(1))
    world.sync()
    ids = world.ids()
    away = world.root.rename(world.root.with_name("away"))
    assert not world.sync().complete
    shutil.copytree(away, world.root)
    assert world.embeds() == 0
    assert world.ids() == ids


def test_a_partial_sync_also_notices_an_empty_root(world):
    world.write("sub/a.md", "walrus")
    world.write("b.md", "penguin")
    world.sync()
    shutil.rmtree(world.root)
    world.root.mkdir()
    assert "suddenly empty" in behind(world.sync(world.root / "sub"))[""]
    assert len(world.chunks()) == 2


def test_twenty_removals_need_no_confirming(world):
    for n in range(21):
        world.write(f"{n}.md", f"note {n}")
    world.sync()
    for n in range(20):
        world.delete(f"{n}.md")
    assert world.sync().counts["removed"] == 20


def test_a_source_dropped_from_the_settings_is_kept_until_confirmed(world):
    world.write("a.md", "walrus")
    world.sync()
    world.configure(sources={})
    for _ in range(2):
        assert "noesis source remove docs" in behind(world.sync())[""]
    assert [(source["name"], source["fresh"]) for source in world.json("status")["sources"]] == [
        ("docs", False)
    ]
    assert world.found("walrus") == ["a.md"]
    assert world.sync(allow_removals=True).counts["removed"] == 1
    assert world.chunks() == []


def test_a_half_copied_file_keeps_its_last_good_text(world):
    world.write("a.pdf", pdf("walrus"))
    world.sync()
    whole = pdf("penguin")
    world.write("a.pdf", whole[: len(whole) // 2])
    assert "half written" in behind(world.sync())["a.pdf"]
    assert world.found("walrus") == ["a.pdf"]
    world.write("a.pdf", whole)
    world.sync()
    assert (world.found("walrus"), world.found("penguin")) == ([], ["a.pdf"])
    world.assert_exact()


def test_a_file_that_stays_corrupt_leaves_search(world):
    world.write("a.pdf", pdf("walrus"))
    world.sync()
    world.write("a.pdf", pdf("penguin")[:200], age=660)
    assert world.sync().complete
    assert world.chunks() == []
    world.assert_exact()


def test_a_file_that_grows_while_it_is_hashed(world, monkeypatch):
    file = world.write("a.md", "walrus")
    world.sync()
    file.write_text("half")
    sha256 = folder._Opened.sha256

    def digest_during_a_write(*arguments):
        file.write_text("half and the rest")
        return sha256(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(folder._Opened, "sha256", digest_during_a_write)
        assert "being changed" in behind(world.sync())["a.md"]
    assert world.found("walrus") == ["a.md"]
    world.assert_exact()


def test_files_that_change_between_two_stages(world):
    world.write("a.md", "walrus")
    world.sync()
    workspace = world.workspace()
    world.write("a.md", "half")
    world.write("new.md", "half new")
    run_stage(workspace, "manifest", workspace.source("docs"), SyncOptions())
    world.write("a.md", "half and the rest")
    world.write("new.md", "half new and the rest")
    result = run_stage(workspace, "documents", workspace.source("docs"), SyncOptions())
    assert sorted(behind(result)) == ["a.md", "new.md"]
    documents = world.documents()
    assert (documents["a.md"]["text"], documents["new.md"]["state"]) == ("walrus", "pending")
    world.assert_exact()


@pytest.mark.parametrize("moves_the_original_away", [False, True])
def test_quick_saves_by_rename(world, moves_the_original_away):
    world.write("other.md", "other")
    world.write("a.md", "walrus version 0")
    world.sync()
    ids = world.ids()

    def save_five_times():
        for version in range(1, 6):
            draft = world.write("a.md.tmp", f"walrus version {version}")
            if moves_the_original_away:
                world.move("a.md", "a.md~")
                time.sleep(0.03)
            draft.rename(world.root / "a.md")
            time.sleep(0.07)

    editor = threading.Thread(target=save_five_times)
    editor.start()
    while editor.is_alive():
        world.sync()
        assert world.found("walrus") == ["a.md"]
    world.assert_exact()
    assert world.ids() == ids
    assert world.documents()["a.md"]["text"] == "walrus version 5"


def test_a_converter_that_cannot_be_started_leaves_only_its_file_behind(world, tmp_path):
    world.converter = Converter([str(tmp_path / "no such program")])
    world.write("a.md", "walrus")
    world.write("b.pdf", pdf("penguin"))
    assert behind(world.sync()).keys() == {"b.pdf"}
    assert world.found("walrus") == ["a.md"]
