"""Chunks drop nothing, fit their size, and stay put."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noesis_assets.chunking.passages import passages, squeeze
from noesis_assets.reading.markup import read_markdown
from tests.support.files import paragraph

PIECES = [
    "\n",
    "\n\n",
    " \n\t\n\n",
    "# Head\n",
    "```\n",
    "- item ",
    "word ",
    "End. ",
    "x" * 90,
    "语言。",
    "    ",
    "\x0c",
    "\u2028",
]


def texts(text, max_chars=600, prose=True):
    return [passage.text for passage in passages(read_markdown(text), max_chars, prose)]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.integers(1, 12)), max_size=40), st.booleans())
def test_chunks_are_the_text_in_order_with_true_lines(pieces, prose):
    text = "".join(piece * count for piece, count in pieces)
    chunks = list(passages(read_markdown(text), 100, prose))
    assert "".join("".join(chunk.text.split()) for chunk in chunks) == "".join(text.split())
    lines = text.split("\n")
    for chunk in chunks:
        assert chunk.text.strip()
        assert len(squeeze(chunk.text)) <= 100
        assert chunk.text in "\n".join(lines[chunk.start_line - 1 : chunk.end_line])
        assert chunk.text.count("\n") == chunk.end_line - chunk.start_line


@pytest.mark.parametrize("joint", ["\n\n", "\n", " "])
def test_an_edit_changes_only_the_chunks_around_it(joint):
    pick = random.Random(1)
    parts = [paragraph(n, 11 * pick.randint(1, 8)) for n in range(150)]
    before = set(texts(joint.join(parts)))
    costs = []
    for place in range(0, 150, 3):
        edited = [*parts[:place], paragraph(f"new {place}", 11), *parts[place:]]
        costs.append(len(set(texts(joint.join(edited))) - before))
    assert max(costs) <= 4
    assert sum(costs) / len(costs) < 2


def test_a_heading_starts_a_chunk_and_a_fence_stays_whole():
    fence = "```\n" + "first_step()\n\n" * 20 + "```"
    chunks = texts(f"# A\n\n{paragraph(1)}\n\n{fence}\n\n{paragraph(2)}\n\n# B\n\n## C\n\nshort")
    assert chunks == [f"# A\n\n{paragraph(1)}", fence, paragraph(2), "# B\n\n## C\n\nshort"]


def test_rows_and_functions_are_not_cut():
    rows = [f"{n},St. Ives. Really,{n * 7}" for n in range(300)]
    assert [row for chunk in texts("\n".join(rows), prose=False) for row in chunk.split("\n")] == rows
    functions = [f"def f{n}():\n" + "    step(12345)\n\n" * 20 + "    return" for n in range(10)]
    assert texts("\n\n".join(functions), prose=False) == functions
