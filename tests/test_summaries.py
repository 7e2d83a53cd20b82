"""What is summarized, what that costs, and what makes it stale."""

import re
import shutil

import pytest

from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.spending import Caps
from noesis_assets.upkeep.forget import allow_again, forget
from tests.support.code import PROJECT, edit, write_project
from tests.support.files import prose
from tests.support.models import CountingEmbedder, CountingLlm

ABOVE_CLAMP = {"geo::Clamp", "geo::Shape::Scale", "geo::Shape", "geo::Circle", "geo"}
ABOVE_CLAMP |= {"geo/shape.cc", "geo/shape.h", "geo/", "/"}


@pytest.fixture
def built(coded):
    write_project(coded)
    coded.sync()
    return coded


def texts(world):
    return {name: row["text"] for name, row in world.summaries().items()}


def redone(world, before):
    return {name for name, text in texts(world).items() if text != before.get(name)}


def stale(world):
    return {name for name, row in world.summaries().items() if row["stale"]}


def test_extractive_summaries_are_labelled_useful_and_searchable(coded):
    coded.llm = None
    write_project(coded)
    coded.sync()
    assert {row["writer"] for row in coded.summaries().values()} == {"extractive"}
    assert {row["kind"] for row in coded.summaries().values()} == {
        *("function", "class", "namespace", "file", "folder", "source")
    }
    assert texts(coded).items() >= {
        (
            "geo::Shape::Scale",
            "Fits it into the frame.\nint Shape::Scale(int factor)\nCalls Clamp.\nCalled by Circle::Area.",
        ),
        ("geo::Shape", "Something that can be drawn.\nclass Shape\nMethods: Scale, id."),
        ("text/pad.cc", "Pads text for printing.\nDefines Pad."),
        ("text/", "Text: Helpers that lay out text in columns. To tab stops.\nFiles: README.md, pad.cc."),
    }
    for by in ("keyword", "vector", "hybrid"):
        hit = coded.search("Something that can be drawn", by, kind="summary")[0]
        assert (hit.kind, hit.level, hit.heading, hit.start_line) == ("summary", "class", "geo::Shape", 3)
    edit(coded, "geo/shape.cc", "int Clamp", "\n\n\n\n\nint Clamp")
    coded.move("text/README.md", "text/README.markdown")
    assert coded.embeds() == 1  # the folder, which names its files
    assert coded.summaries()["geo::Clamp"]["start_line"] == 8
    coded.write("text/README.markdown", "")
    coded.sync()
    assert coded.search("columns", kind="summary") == []
    coded.assert_exact()


def test_nothing_is_paid_that_needs_no_model(built):
    rows = built.summaries()
    assert rows["geo::Shape::id"]["writer"] == "extractive"
    assert "return id_" in rows["geo::Shape::id"]["text"]
    assert sum("function Pad" in prompt.split("\n")[0] for prompt in built.llm.prompts) == 1
    assert len(built.llm.prompts) == len(set(built.llm.prompts)) == 5 + 4 + 2 + 1 + 5 + 3
    assert not [prompt for prompt in built.llm.prompts if "geo/" in prompt or "text/" in prompt]
    built.move("text", "deep/er/text")
    assert built.llm_calls() == 1  # the source, whose child has a new name
    assert texts(built)["deep/"] == rows["text/"]["text"]


def test_a_changed_function_redoes_its_neighbours_and_their_ancestors(built):
    before = texts(built)
    edit(built, "geo/shape.cc", "return 100", "return 99")
    assert built.llm_calls() == len(ABOVE_CLAMP) + 1
    assert redone(built, before) == ABOVE_CLAMP
    told = built.json("why", "geo/shape.cc")
    scale = next(item for item in told["items"] if item["name"] == "geo::Shape::Scale" and item["llm_calls"])
    assert scale["cause"] == "callee geo::Clamp changed"
    assert scale["because"] == [
        "analysis of geo::Clamp: its code changed",
        "text of geo/shape.cc: its file changed",
        "geo/shape.cc: modified",
    ]
    assert told["llm_calls"] == len(ABOVE_CLAMP) + 1
    assert "geo/shape.cc: modified" in built.cli("why", "geo/shape.h").stdout
    edit(built, "geo/shape.cc", "return 99", "return 100")
    assert (built.llm_calls(), texts(built)) == (0, before)
    built.assert_exact()


def test_a_new_layout_calls_no_llm(built):
    for path, text in PROJECT.items():
        wrapped = re.sub(r"([(;{]) ?", "\\1\n\t\t", text).replace("into the", "into\n // the")
        built.write(path, text.replace(" lay ", "\nlay ") if path.endswith(".md") else "\n\n" + wrapped)
    assert built.llm_calls() == 0
    built.assert_exact()


def test_a_deleted_caller_redoes_the_callee_and_the_folder(built):
    before = texts(built)
    built.delete("geo/main.cc")
    built.sync()
    assert redone(built, before) == {
        "geo::Circle::Area",
        "geo::Circle",
        "geo",
        "geo/shape.cc",
        "geo/shape.h",
        "geo/",
        "/",
    }
    assert "caller main went" in built.cli("why", "geo/shape.cc").stdout
    built.assert_exact()


def test_a_function_with_many_callers_neither_reads_them_nor_makes_them_stale(coded):
    body = "    for item in range(9):\n        total = hub(item) + {}\n"
    coded.write("hub.py", "def hub(item):\n    while item > 1:\n        item = item // 2 + 1\n")
    coded.write(
        "users.py", "from hub import hub\n" + "".join(f"def f{n}():\n{body.format(n)}" for n in range(21))
    )
    coded.sync()
    before = texts(coded)
    edit(coded, "hub.py", "// 2", "// 3")
    edit(coded, "users.py", "+ 20", "+ 99")
    coded.sync()
    assert redone(coded, before) == {"hub", "hub.py", "f20", "users.py", "/"}


def test_with_no_budget_summaries_show_as_stale_and_a_later_sync_finishes(built):
    before = texts(built)
    edit(built, "geo/shape.cc", "return 100", "return 99")
    built.write("new.md", "Walruses dive.")
    report = built.sync(caps=Caps(llm_calls=0))
    assert not report.complete
    assert stale(built) == {*ABOVE_CLAMP, "new.md"}
    assert texts(built) == before | {"new.md": "Walruses dive."}
    assert "summaries_current" in built.failed_checks()
    built.sync()
    assert stale(built) == set()
    built.assert_exact()


def test_a_failed_call_keeps_the_old_summary_and_is_retried(built):
    before = texts(built)
    edit(built, "geo/shape.cc", "return 100", "return 99")
    edit(built, "text/pad.cc", "% 8", "% 4")
    built.llm.fails = lambda prompt: "return 99" in prompt
    assert [problem.path for problem in built.sync().problems] == ["geo/shape.cc"]
    assert (stale(built), redone(built, before)) == (ABOVE_CLAMP, {"Pad", "text/pad.cc", "text/"})
    built.llm.fails = lambda prompt: False
    built.assert_exact()
    assert len(built.llm.prompts) == len(set(built.llm.prompts))


@pytest.mark.parametrize(
    "lost", [["private/replies", "private/analyses"], ["index/summaries", "private/analyses"]]
)
def test_either_copy_restores_the_other(built, lost):
    before = texts(built), built.store.replies.values("key")
    for table in lost:
        shutil.rmtree(built.store.layout.root / f"{table}.lance")
    built.reopen()
    assert built.llm_calls() == 0
    assert (texts(built), built.store.replies.values("key")) == before


@pytest.mark.slow
def test_large_inputs_are_reduced_in_groups_that_stay_put(coded):
    for n in range(1000):
        coded.write(f"many/quarterly-report-of-the-northern-region-{n}.txt", f"Report MARK{n}.")
    coded.write("long.md", prose("long", 150))
    coded.write("rows.csv", "a,b\n" + "1,2\n" * 20_000)
    coded.llm.concurrency = 64
    coded.sync()
    assert max(map(len, coded.llm.prompts)) < 10_500
    assert len(set(re.findall(r"MARK\d+", texts(coded)["many/"]))) == 1000
    assert sum("1,2" in prompt for prompt in coded.llm.prompts) == 1
    coded.write("many/quarterly-report-of-the-northern-region-0a.txt", "New.")
    edit(coded, "long.md", prose("long", 1), "Inserted.\n\n" + prose("long", 1))
    assert coded.llm_calls() <= 10


def test_changes_of_model(built):
    prompts = len(built.llm.prompts)
    built.model = CountingEmbedder("wider", 48)
    assert built.llm_calls() == 0
    assert built.store.summaries.model().name == "wider"
    first, built.llm = built.llm, None
    edit(built, "text/pad.cc", "% 8", "% 4")
    with pytest.raises(UsageError, match=r"llm\.model is not set"):
        built.sync()
    edit(built, "text/pad.cc", "% 4", "% 8")
    built.llm = CountingLlm("second")
    assert built.llm_calls() == prompts
    built.llm = None
    built.configure(llm={"model": "extractive"})
    built.assert_exact()
    built.llm = first
    assert built.llm_calls() == 0
    built.configure_source(mode="archive")
    built.sync()
    assert built.summaries() == {}


def test_forget_blanks_what_was_written_from_the_document(built):
    edit(built, "geo/shape.h", "the frame", "MARKfirst")
    built.sync()
    edit(built, "geo/shape.h", "MARKfirst", "MARKsecond")
    edit(built, "geo/shape.h", "int id()", "int MARKname()")
    built.sync()
    assert "MARKsecond" in texts(built)["/"]
    forget(built.workspace(), "geo/shape.h")
    files = [file for file in built.store.layout.root.rglob("*") if file.is_file()]
    assert not [file for file in files if b"mark" in file.read_bytes().lower().replace(b"markdown", b"")]
    assert not [row for table in built.store.tables for row in table.rows() if "MARK" in str(row)]
    assert (
        {name for name, text in texts(built).items() if not text}
        == stale(built)
        >= {"geo::Clamp", "geo/", "/"}
    )
    assert "text/" not in stale(built)
    allow_again(built.workspace(), "geo/shape.h")
    built.assert_exact()


def test_the_summary_command(built):
    (source,) = built.json("summary", "--depth", 2)
    assert [(child["path"], len(child["children"])) for child in source["children"]] == [
        ("geo", 3),
        ("text", 2),
    ]
    for reference in ("geo/shape.h", "docs:geo/shape.h", built.root / "geo/shape.h"):
        assert [child["name"] for child in built.json("summary", reference)[0]["children"]] == [
            "geo::Shape",
            "geo::Circle",
        ]
    shown = built.cli("summary", "Shape").stdout
    assert "├─ geo::Shape::Scale  (function, geo/shape.cc:7, writer)" in shown
    assert "no summary of" in built.cli("summary", "nothing", status=2).stderr
