"""The symbols stage, and code's chunks."""

import json
from unittest import mock

from noesis_assets.parsing import reader
from tests.support.code import edit, write_project


def test_an_edge_comes_and_goes_with_its_target(world):
    world.write("a.py", "from c import target\n\ndef caller():\n    target()\n")
    world.write("keep.md", "walrus")
    world.sync()
    assert world.edges("calls") == set()
    world.write("c.py", "def target():\n    pass\n")
    world.sync()
    assert (world.edges("calls"), world.edges("imports")) == ({("caller", "target")}, {("a.py", "c.py")})
    world.delete("c.py")
    world.sync()
    assert world.edges("calls") == set()
    world.delete("a.py")
    world.sync()
    assert world.store.symbols.count() == world.store.edges.count() == 0


def test_a_one_file_edit_parses_one_file(coded):
    write_project(coded)
    coded.sync()
    edit(coded, "geo/shape.cc", "int Clamp(", "int Added() { return 0; }\nint Clamp(")
    with mock.patch.object(reader, "matches", side_effect=reader.matches) as parse:
        coded.sync()
    assert parse.call_count == 1
    coded.assert_exact()


def test_workers_parse_as_this_process_does(world):
    write_project(world)
    with (
        mock.patch("noesis_assets.stages.extraction._CODE_FOR_WORKERS", 0),
        mock.patch.object(reader, "matches"),
    ):
        world.sync()
    world.assert_exact()


def test_code_is_chunked_along_its_symbols(world):
    write_project(world)
    world.sync()
    assert [(c["heading"], c["start_line"], c["end_line"]) for c in world.chunks("geo/shape.cc")] == [
        ("", 1, 2),
        ("geo::Clamp", 3, 6),
        ("geo::Shape::Scale", 7, 10),
        ("geo::Circle::Area", 11, 15),
    ]
    assert world.chunks("geo/shape.h")[1]["text"].startswith("// Something that can be drawn.\nclass Shape")


def test_an_ignored_compile_commands_is_followed_and_watched(world):
    world.write(".gitignore", "build/")
    for name in ("v1", "v2"):
        world.write(f"{name}/conf.h", "int level(void);")
    world.write("src/main.c", "#include <conf.h>\n")
    world.sync()
    for name in ("v1", "v2"):
        entry = {"directory": str(world.root), "file": "src/main.c", "arguments": ["cc", f"-I{name}"]}
        world.write("build/compile_commands.json", json.dumps([entry]))
        world.sync()
        assert world.edges("includes") == {("src/main.c", f"{name}/conf.h")}
    world.write("build/compile_commands.json", "{")
    assert [problem.path for problem in world.sync().problems] == ["compile_commands.json"]


def test_code_past_the_limit_is_still_searchable(world):
    world.write("big.c", "int walrus(void) { return 0; }\n" * 100)
    world.write("bundle.js", "function penguin(){};" * 2000)
    world.configure(limits={"code_mb": 0.002})
    report = world.sync()
    assert report.complete
    assert "limits.code_mb" in report.problems[0].reason
    assert (world.found("walrus"), world.store.symbols.count()) == (["big.c"], 0)
    world.configure(limits={})
    assert [problem.reason for problem in world.sync().problems] == [
        "indexed without symbols: it is minified"
    ]
    assert world.store.symbols.count() == 101


def test_callers_and_callees(world):
    write_project(world)
    world.write("other.py", "class Tool:\n    def __init__(self): Clamp()\ndef Clamp(): Tool()\n")
    world.sync()
    (caller,) = world.json("callers", "Shape::Scale")
    assert (caller["name"], caller["path"], caller["start_line"]) == ("geo::Circle::Area", "geo/shape.cc", 11)
    assert "geo::Clamp  geo/shape.cc:3" in world.cli("callees", "Scale").stdout
    assert [row["name"] for row in world.json("callers", "geo/shape.cc:Clamp")] == ["geo::Shape::Scale"]
    assert [row["name"] for row in world.json("callers", "Tool")] == ["Clamp"]
    assert world.json("callers", "main") == []
    assert "no symbol" in world.cli("callers", "it's", status=2).stderr


def test_names_that_refer_to_each_other_are_linked_in_good_time(world):
    world.write(
        "pkg/__init__.py",
        "from . import util\n" * 25 + "x = x.next()\n" * 25 + "def run():\n    util.help(); x.go()\n",
    )
    world.write("pkg/util.py", "def help(): pass\n")
    world.sync()
    assert world.edges("calls") == {("run", "help")}
