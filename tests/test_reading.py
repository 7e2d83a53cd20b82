"""Text files keep their words, headings and line numbers, however they were saved."""

import json

import pytest

from noesis_assets.reading.decoding import decode
from noesis_assets.reading.markup import read_markdown, read_rst

NOTE = "# Café notes\n\nThe naïve résumé costs €5 — “cheap”.\n"


def headings(extract):
    return [section.heading for section in extract.sections]


def test_one_note_saved_in_many_ways(world):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
        world.write(f"{encoding}.md", NOTE.encode(encoding))
    world.write("crlf.md", NOTE.replace("\n", "\r\n"))
    world.write("cr.md", NOTE.replace("\n", "\r"))
    world.write("upper.MD", NOTE)
    assert world.embeds() == 1
    chunks = [(chunk["heading"], chunk["text"], chunk["end_line"]) for chunk in world.chunks()]
    assert chunks == [("Café notes", NOTE.strip(), 3)] * 9
    world.assert_exact()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Привет, это заметка о погоде в Москве.\n", "cp1251"),
        ("これは東京の天気についてのメモです。\n", "shift_jis"),
        ("Müller\n", "cp1252"),
        ("\x1b[31mERROR\x1b[0m no connection\n", "utf-8"),
        ("a+b-c +AGE- ~{ab~}\n", "ascii"),
        ("x" * 300_000 + " café", "utf-8"),
    ],
    ids=range(6),
)
def test_decoding(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_another_code_page_is_a_setting(world):
    text = "Zażółć gęślą jaźń, to jest notatka o pogodzie."
    world.write("a.txt", text.encode("cp1250"))
    world.sync()
    world.configure(reading={"legacy_encodings": ["cp1250"]})
    world.sync()
    assert world.documents()["a.txt"]["text"] == text


def test_json_escapes_become_letters_and_lines_stay(world):
    value = {"a": "café 计划 😀", "b": 'line\nbreak \0 " \\u00e9'}
    world.write("a.json", json.dumps(value, indent=1))
    world.sync()
    assert world.documents()["a.json"]["text"] == json.dumps(value, indent=1, ensure_ascii=False)


def test_markdown_headings():
    text = (
        "---\ntitle: 'The title'\n# a comment\n---\nintro\n\n# One #\n\n## Two {#two}\ntext\n\n"
        "````sh\n# a comment\n```\n# another\n````\n\nThree\n-----\n- item\n---\n#hashtag\n\n## C#\nend"
    )
    extract = read_markdown(text)
    assert (extract.title, headings(extract), extract.text) == ("The title", ["", "Two", "Three", "C#"], text)


def test_rst_headings():
    extract = read_rst(
        "=====\n Top\n=====\n\ntext\n\nPart\n----\n\ntext\n\n----\n\n===  ===\na    b\n===  ===\n"
    )
    assert (extract.title, headings(extract)) == ("Top", ["Top", "Part"])


def test_code_and_data_are_kept_as_they_are(world):
    files = {
        "a.h": "std::vector<int> __init__;",
        "b.json": '{"a": 1}',
        "c.yaml": "# no heading\na: 1",
        "d.csv": "a;b\n1;2",
    }
    for name, text in files.items():
        world.write(name, text)
    world.sync()
    assert {chunk["path"]: (chunk["text"], chunk["heading"]) for chunk in world.chunks()} == {
        name: (text, "") for name, text in files.items()
    }


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_cites_the_lines_of_its_file(world, indent):
    cells = [
        {"cell_type": "markdown", "source": ["# Setup\n", "walrus\n", "## Data\n", "badger"]},
        {"cell_type": "code", "source": []},
        {"cell_type": "code", "outputs": [{"source": "noise"}], "source": ["# comment\n", "penguin = 1"]},
    ]
    raw = json.dumps({"cells": cells}, indent=indent)
    world.write("a.ipynb", raw)
    world.write("broken.ipynb", raw[:50])
    (problem,) = world.sync().problems
    assert problem.path == "broken.ipynb"
    for word, heading in [("walrus", "Setup"), ("badger", "Data"), ("penguin", "Data")]:
        (hit,) = world.search(word)
        assert hit.heading == heading
        assert word in raw.split("\n")[hit.end_line - 1]
        assert "#" in raw.split("\n")[hit.start_line - 1]
    assert world.found("noise") == []
