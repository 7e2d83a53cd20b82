"""Edits cost what they change, and ids and tags follow the content."""

import os
import shutil

import pytest

from tests.support.files import paragraph, prose, word


def test_a_shrunken_file_leaves_no_tail(world):
    sections = [f"## Part {n}\n\nmarker{n}x {paragraph(n)}\n" for n in range(10)]
    world.write("guide.md", "\n".join(sections))
    world.sync()
    world.write("guide.md", "\n".join(sections[:2]))
    assert world.embeds() == 0
    for by in ("keyword", "vector", "hybrid"):
        assert {hit.heading for hit in world.search(sections[7], by=by)} == {"Part 0", "Part 1"}
    world.assert_exact()


def test_a_file_is_emptied_and_filled_again(world):
    world.write("a.md", "walrus")
    world.sync()
    ids = world.ids()
    world.write("a.md", "")
    world.sync()
    assert world.chunks() == []
    world.write("a.md", "penguin")
    world.sync()
    assert [chunk["text"] for chunk in world.chunks()] == ["penguin"]
    assert world.ids() == ids
    world.assert_exact()


@pytest.mark.parametrize("head", ["", "import os\n\n"])
def test_blank_lines_move_citations_and_cost_nothing(world, head):
    functions = "\n\n".join(
        f"def {name}():\n" + f"    {name}_step = 1234567890\n" * 14 for name in ("first", "second")
    )
    world.write("a.py", head + functions)
    world.sync()
    before = [chunk["end_line"] for chunk in world.chunks() if chunk["heading"]]
    world.write("a.py", head + "\n" * 5 + functions)
    assert world.embeds() == 0
    assert [chunk["end_line"] for chunk in world.chunks()[-2:]] == [line + 5 for line in before]
    assert len(before) == 2
    world.assert_exact()


def test_a_paragraph_at_the_top_of_a_long_text(world):
    text = "\n\n".join(paragraph(n, words=11 * (1 + n % 7)) for n in range(200))
    assert len(text) > 50_000
    world.write("a.txt", text)
    world.sync()
    world.write("a.txt", f"{paragraph('new', 22)}\n\n{text}")
    assert 1 <= world.embeds() <= 3
    world.assert_exact()


def test_renames_moves_and_swaps_keep_ids_and_tags(world):
    for name in ["old.md", "x.md", "y.md", *(f"box/{n}.md" for n in range(50))]:
        world.write(name, prose(name, 1))
    world.sync()
    world.tag("old.md", "kept")
    world.tag("x.md", "was-x")
    ids = world.ids()
    for old, new in [
        ("old.md", "new.md"),
        ("box", "crate/box"),
        ("x.md", "t"),
        ("y.md", "x.md"),
        ("t", "y.md"),
    ]:
        world.move(old, new)
    report = world.sync()
    assert +report.counts == {"moved": 53}
    renamed = {"old.md": "new.md", "x.md": "y.md", "y.md": "x.md"}
    assert world.ids() == {renamed.get(path, f"crate/{path}"): doc_id for path, doc_id in ids.items()}
    assert world.found(prose("x.md"), tags=("was-x",)) == ["y.md"]
    assert world.documents()["new.md"]["tags"] == ["kept"]
    world.assert_exact()


def test_identical_and_empty_files_move_with_their_folder(world):
    for part in "abc":
        world.write(f"old/{part}/LICENSE", "the same words")
        world.write(f"old/{part}/__init__.py", "")
    world.sync()
    ids = world.ids()
    world.move("old", "new")
    world.sync()
    assert world.ids() == {path.replace("old", "new"): doc_id for path, doc_id in ids.items()}


@pytest.mark.parametrize(("suffix", "make"), [("md", lambda *lines: "\n".join(lines)), ("docx", word)])
@pytest.mark.parametrize("sync_between", [False, True])
def test_a_move_with_an_edit_keeps_id_and_tags(world, suffix, make, sync_between):
    world.write("stays.md", prose("other"))
    world.write(f"a.{suffix}", make("Title", paragraph(1), paragraph(2), "an old line"))
    world.sync()
    world.tag(f"a.{suffix}", "kept")
    doc_id = world.ids()[f"a.{suffix}"]
    world.delete(f"a.{suffix}")
    if sync_between:
        world.sync()
    world.write(f"sub/b.{suffix}", make("Title", paragraph(1), paragraph(2), "a new line"))
    world.write("unrelated.md", prose("unrelated"))
    world.sync()
    moved = world.documents()[f"sub/b.{suffix}"]
    assert (moved["doc_id"], moved["tags"]) == (doc_id, ["kept"])
    world.assert_exact()


def test_an_unrelated_or_ambiguous_file_inherits_nothing(world):
    world.write("stays.md", "x")
    world.write("a.md", prose("shared") + "one")
    world.write("b.md", prose("shared") + "two")
    world.write("c.md", prose("c"))
    world.sync()
    old = set(world.ids().values())
    for name in ("a.md", "b.md", "c.md"):
        world.delete(name)
    world.write("d.md", prose("shared") + "three")
    world.write("e.md", prose("e"))
    world.sync()
    assert old & set(world.ids().values()) == {world.ids()["stays.md"]}


def test_a_copy_is_a_new_document_for_free(world):
    world.write("b.md", prose(1))
    world.sync()
    original = world.ids()["b.md"]
    shutil.copy(world.root / "b.md", world.root / "a.md")
    assert world.embeds() == 0
    assert world.ids()["b.md"] == original != world.ids()["a.md"]
    world.delete("b.md")
    world.sync()
    assert world.found(prose(1), by="vector") == ["a.md"]
    world.assert_exact()


def test_going_back_to_an_earlier_text_is_free(world):
    for text, cost in [(prose("A"), 3), (prose("B"), 3), (prose("A"), 0)]:
        world.write("a.md", text)
        assert world.embeds() == cost
    world.assert_exact()


def test_a_file_that_comes_back_gets_its_id_and_tags(world):
    world.write("a.md", prose(1))
    world.write("b.md", prose(2))
    world.sync()
    world.tag("a.md", "kept")
    doc_id = world.ids()["a.md"]
    world.delete("a.md")
    assert world.sync().counts["removed"] == 1
    world.write("elsewhere/a.md", prose(1))
    assert world.embeds() == 0
    back = world.documents()["elsewhere/a.md"]
    assert (back["doc_id"], back["tags"]) == (doc_id, ["kept"])


def test_an_edit_is_not_taken_for_the_return_of_a_deleted_copy(world):
    world.write("a.md", prose(1))
    world.write("copy.md", prose(1))
    world.sync()
    doc_id = world.ids()["a.md"]
    world.delete("copy.md")
    for text in (prose(2), prose(1)):
        world.write("a.md", text)
        world.sync()
    assert world.ids() == {"a.md": doc_id}


def test_same_size_and_old_modification_time(world):
    file = world.write("a.md", "walrus")
    world.sync()
    before = file.stat()
    file.write_text("badger")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert world.sync().counts["modified"] == 1
    assert world.found("badger") == ["a.md"]
    world.assert_exact()


def test_touching_every_file_converts_and_embeds_nothing(world):
    files = [world.write("a.md", prose(1)), world.write("b.docx", word("Title", "text"))]
    world.sync()
    for file in files:
        file.touch()
    world.converter, converter = None, world.converter
    assert +world.sync().counts == {"unchanged": 2}
    world.converter = converter
    world.assert_exact()


def test_syncing_one_file_leaves_the_others(world):
    for name in "abc":
        world.write(f"sub/{name}.md", f"old{name}")
    world.sync()
    world.write("sub/a.md", "newa")
    world.write("sub/b.md", "newb")
    world.delete("sub/c.md")
    assert +world.sync(world.root / "sub/a.md").counts == {
        "modified": 1,
        "embedded_texts": 1,
        "embedded_tokens": 1,
    }
    assert [chunk["text"] for chunk in world.chunks()] == ["newa", "oldb", "oldc"]
    assert world.sync(world.root / "sub/c.md").counts["removed"] == 1
    world.assert_exact()


def test_syncing_only_the_new_name_of_a_moved_file(world):
    world.write("a.md", prose(1))
    world.sync()
    doc_id = world.ids()["a.md"]
    world.move("a.md", "sub/b.md")
    world.sync(world.root / "sub")
    assert world.ids() == {"sub/b.md": doc_id}


def test_syncing_only_the_new_name_of_a_file_that_was_replaced(world):
    world.write("report.md", prose(1))
    world.sync()
    doc_id = world.ids()["report.md"]
    world.move("report.md", "archive/old.md")
    world.write("report.md", prose(2))
    world.sync(world.root / "archive")
    world.assert_exact()
    assert world.ids()["archive/old.md"] == doc_id


def test_a_deleted_copy_is_no_rival_for_a_move_with_an_edit(world):
    world.write("a.md", prose(1))
    world.write("copy.md", prose(1))
    world.sync()
    doc_id = world.ids()["a.md"]
    world.delete("copy.md")
    world.sync()
    world.delete("a.md")
    world.write("b.md", prose(1) + "one more line")
    world.sync()
    assert world.ids() == {"b.md": doc_id}


def test_a_file_of_many_batches_is_published_whole(world):
    world.write("a.md", prose(1, 250))
    assert world.embeds() == 250
    assert sum(chunk["vector"] is not None for chunk in world.chunks()) == 250
    assert world.documents()["a.md"]["state"] == "active"
    world.assert_exact()


def test_moving_the_root_changes_nothing(world):
    world.write("a.md", prose(1))
    world.sync()
    ids = world.ids()
    world.configure_source(location=str(world.root.rename(world.root.with_name("elsewhere"))))
    assert +world.sync().counts == {"unchanged": 1}
    assert world.ids() == ids


def test_a_new_chunk_size_redoes_chunks_but_not_documents(world):
    world.write("a.docx", word("Title", paragraph(1), paragraph(2)))
    world.sync()
    version = world.store.documents.read(lambda table: table.version)
    world.configure(chunking={"max_chars": 200})
    assert world.embeds() > 2
    assert world.store.documents.read(lambda table: table.version) == version
    world.assert_exact()


def test_archive_mode_has_keywords_but_no_vectors(world):
    world.write("a.md", "walrus")
    for mode, cost in [("archive", 0), ("rag", 1), ("archive", 0), ("rag", 0)]:
        world.configure_source(mode=mode)
        assert world.embeds() == cost
        assert (world.chunks()[0]["vector"] is not None) == (mode == "rag")
        assert world.found("walrus") == ["a.md"]
        assert not world.failed_checks()
