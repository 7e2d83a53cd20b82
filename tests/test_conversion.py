"""PDF, Office, HTML and images, and the files that cannot be converted."""

import io
import random
import shutil
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from noesis_assets.config.settings import Limits, ReadingSettings
from noesis_assets.reading.formats import Format
from noesis_assets.resources.converter import pool
from noesis_assets.resources.converter.job import Job
from tests.support.files import pdf, picture_of, png, slides, word, workbook

needs_ocr = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")


def places(world, query):
    return [(hit.path, hit.heading, hit.page) for hit in world.search(query)]


def reasons(report):
    assert report.complete, report.problems
    return {problem.path: problem.reason for problem in report.problems}


@pytest.fixture
def own_workers(world):
    """Workers that start under this test's environment. None may outlive it."""
    before = set(psutil.Process().children(recursive=True))
    world.converter = pool.Converter()
    yield
    world.converter.close()
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.fixture
def faulty_workers(own_workers, monkeypatch):
    monkeypatch.setattr(
        pool, "WORKER_COMMAND", [sys.executable, str(Path(__file__).parent / "support/faulty_worker.py")]
    )


def test_each_format_gives_its_text_heading_and_place(world):
    world.write("a.pdf", pdf("# Mammals\n\nthe walrus dives for clams", "", "the otter floats on its back"))
    world.write("b.DOCX", word("Birds", "the penguin_chick & <friends>"))
    world.write("c.pptx", slides(("", "", ""), ("Fish", "the herring", "mention the sardine")))
    world.write("d.xlsx", workbook(Empty=[], Insects=[["A title"], [], ["name", "legs"], ["beetle", 6]]))
    world.write("e.html", "<p>the badger digs</p><h1>Reptiles</h1><p>the gecko</p><script>vole()</script>")
    assert reasons(world.sync()) == {}
    assert places(world, "walrus") == [("a.pdf", "Mammals", 1)]
    assert places(world, "otter") == [("a.pdf", "Mammals", 3)]
    assert world.documents()["b.DOCX"]["text"].endswith("Birds\n\nthe penguin_chick & <friends>")
    assert places(world, "herring") == places(world, "sardine") == [("c.pptx", "Fish", 2)]
    assert places(world, "beetle") == places(world, "title") == [("d.xlsx", "Insects", 2)]
    assert places(world, "badger") == [("e.html", "", None)]
    assert places(world, "gecko") == [("e.html", "Reptiles", None)]
    assert places(world, "vole") == []
    world.assert_exact()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_html_in_any_encoding(world, encoding):
    world.write("a.htm", '<meta charset="windows-1252"><p>Crème brûlée at the café</p>'.encode(encoding))
    world.sync()
    assert world.documents()["a.htm"]["text"] == "Crème brûlée at the café"


def test_a_conversion_is_paid_for_once(world):
    first = word("Title", "walrus")
    world.write("a.docx", first)
    world.sync()
    world.write("a.docx", word("Title", "penguin"))
    world.sync()
    world.converter = None
    world.write("a.docx", first)
    world.write("copy.docx", first)
    world.sync()
    assert world.found("walrus") == ["a.docx", "copy.docx"]


@needs_ocr
@pytest.mark.slow
def test_scans_wait_for_ocr_and_are_then_read(world, own_workers, monkeypatch):
    world.write("scan.pdf", pdf(picture_of("the walrus sleeps")))
    world.write("mixed.pdf", pdf("typed words", picture_of("the penguin swims")))
    world.write("photo.png", png("the badger digs"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        problems = reasons(world.sync())
        world.converter.close()
    assert len(problems) == 3
    assert all("install Tesseract" in reason for reason in problems.values())
    assert problems["mixed.pdf"].startswith("incomplete: 1 of 2 pages")
    assert world.documents()["scan.pdf"]["state"] == "failed"
    assert reasons(world.sync()) == {}
    assert places(world, "penguin") == [("mixed.pdf", "", 2)]
    assert world.found("walrus badger") == ["photo.png", "scan.pdf"]
    world.assert_exact()


@needs_ocr
def test_a_missing_ocr_language_is_not_held_against_the_file(world):
    world.write("photo.png", png("the badger digs"))
    world.configure(reading={"ocr_languages": "nosuch"})
    (problem,) = world.sync().problems
    assert problem.behind
    assert "reading.ocr_languages" in problem.reason


def test_an_encrypted_replacement_leaves_search_but_keeps_its_id(world):
    world.write("a.pdf", pdf("walrus", password=""))
    world.sync()
    assert world.found("walrus") == ["a.pdf"]
    world.tag("a.pdf", "kept")
    doc_id = world.ids()["a.pdf"]
    world.write("a.pdf", pdf("walrus", password="secret"))
    assert reasons(world.sync()) == {"a.pdf": "encrypted: save a copy without a password"}
    document = world.documents()["a.pdf"]
    assert (document["doc_id"], document["tags"], document["state"]) == (doc_id, ["kept"], "failed")
    assert world.chunks() == []
    world.assert_exact()


def test_bad_files_are_reported_with_their_cause(world):
    world.configure(limits={"file_mb": 0.1, "text_mb": 0.01, "unpacked_mb": 5, "pages": 3})
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 6_000_000)
    files = {
        "corrupt.docx": (b"PK\x03\x04 and no more", "corrupt"),
        "corrupt.pdf": (b"%PDF-1.4 and no more", "corrupt"),
        "empty.xlsx": (b"", "corrupt"),
        "sheet.pptx": (workbook(A=[[1]]), "corrupt"),
        "locked.xlsx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        "bomb.docx": (bomb.getvalue(), "limits.unpacked_mb"),
        "long.pdf": (pdf(*"abcd"), "limits.pages"),
        "blank.pdf": (pdf(""), "no text"),
        "app.html": (b"<body><script>render()</script></body>", "no text"),
        "big.pdf": (b" " * 200_000, "limits.file_mb"),
        "big.txt": (b"word " * 3000, "limits.text_mb"),
        "old.doc": (b"x", "save it as"),
        "movie.mp4": (b"x", "unsupported"),
        "blob.dat": (random.Random(1).randbytes(2000), "binary"),
    }
    for name, (content, _) in files.items():
        world.write(name, content)
    world.write("good.md", "walrus")
    for _ in range(2):
        problems = reasons(world.sync())
        assert {
            name: cause for name, (_, cause) in files.items() if cause not in problems.get(name, "")
        } == {}
    assert {chunk["path"] for chunk in world.chunks()} == {"good.md"}
    world.assert_exact()
    world.configure(limits={"text_mb": 1, "pages": 4})
    assert {"big.txt", "long.pdf"}.isdisjoint(reasons(world.sync()))
    world.assert_exact()


@pytest.mark.slow
def test_a_converter_that_hangs_crashes_or_skips_pages(world, faulty_workers):
    world.configure(limits={"seconds": 3})
    for n in range(4):
        world.write(f"{n}.html", f"<p>walrus {n}</p>")
    world.write("hang.html", "<p>HANG</p>")
    world.write("crash.html", "<p>CRASH</p>")
    world.write("partial.pdf", pdf(*(f"walrus page {n}" for n in range(10))))
    problems = reasons(world.sync())
    assert {path: reason.split()[0] for path, reason in problems.items()} == {
        "hang.html": "timed",
        "crash.html": "crashed",
        "partial.pdf": "incomplete:",
    }
    assert world.found("walrus") == [f"{n}.html" for n in range(4)]
    assert world.documents()["partial.pdf"]["state"] == "failed"


@pytest.mark.slow
def test_rehash_tries_a_failed_conversion_again(world, faulty_workers, monkeypatch):
    world.write("a.pdf", pdf(*(f"walrus page {n}" for n in range(5))))
    assert reasons(world.sync())
    monkeypatch.undo()
    world.converter.close()
    assert not reasons(world.sync(rehash=True))
    world.assert_exact()


def test_a_converter_that_cannot_start_removes_nothing(world, monkeypatch):
    world.write("a.html", "<p>walrus</p>")
    world.sync()
    world.write("a.html", "<p>penguin</p>", age=3600)
    monkeypatch.setattr(pool, "WORKER_COMMAND", [sys.executable, "-c", ""])
    world.converter = pool.Converter()
    assert not world.sync().complete
    world.converter.close()
    assert world.found("walrus") == ["a.html"]


@pytest.mark.slow
def test_a_long_pdf_reads_the_same_however_many_workers_share_it():
    pages = (f"# Part {n}\nwalrus {n}" if n % 40 == 0 else f"page {n} goes on" for n in range(160))
    job = Job(pdf(*pages), Format.PDF, Limits(), ReadingSettings())
    with closing(pool.Converter(most=1)) as one, closing(pool.Converter(most=3)) as three:
        extract = three.convert(job)
        assert (extract, len(three._all)) == (one.convert(job), 3)
    assert [(s.page, s.heading) for s in extract.sections] == [
        (n + 1, f"Part {n // 40 * 40}") for n in range(160)
    ]
