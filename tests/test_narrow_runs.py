"""The run after a live edit of code redoes what that edit reaches, and reads little else."""

import pytest

from noesis_assets.domain.errors import StoreError
from noesis_assets.stages.graph_plan import GraphPlan
from noesis_assets.stages.summary_inputs import NeighbourInputs
from noesis_assets.summaries.reads import MOST_CALLERS


def function(name, *callees):
    calls = "".join(f"    x = {callee}(x) + 1\n" for callee in callees)
    return f"def {name}(x):\n{calls}    return x * 2 + len('{name}') - 3\n"


def callers(count):
    return "from hub import hub\n" + "".join(function(f"c{number}", "hub") for number in range(count))


@pytest.fixture(params=["llm", "extractive"])
def project(coded, request):
    if request.param == "extractive":
        coded.llm = None
        coded.configure(llm={"model": "extractive"})
    files = {
        "hub.py": function("hub"),
        "many/callers.py": callers(MOST_CALLERS),
        "base.py": "from hub import later\nclass Base:\n  def run(self, x): return later(x) * 2 + x * x - 1",
        "deep/child.py": "from base import Base\nclass Child(Base):\n    pass\n",
        "deep/er/grandchild.py": "from deep.child import Child\nclass Grandchild(Child):\n    pass\n",
        "other.py": "from hub import hub\n" + function("other"),
        "a.h": "namespace n { /* Doubles. */ int twice(int); }",
        "b.cc": '#include "a.h"\nnamespace n { int twice(int x) { while (x > 9) x -= 3; return x * 2; } }',
        "far/away.py": function("away", "near") + function("near"),
        "notes.md": "Some prose.",
    }
    for path, text in files.items():
        coded.write(path, text)
    coded.sync()
    return coded


def edit(world, path, text):
    """Returns the results of the run, which leaves a whole one nothing to change."""
    world.delete(path) if text is None else world.write(path, text)
    results = world.follow(path)
    assert not [problem for result in results.values() for problem in result.problems]
    before = world.content()
    assert set(+world.sync().counts) <= {"unchanged"}
    assert world.content() == before
    return results


@pytest.mark.slow
def test_each_kind_of_edit_reaches_all_that_it_bears_on(project):
    edit(project, "many/callers.py", callers(MOST_CALLERS).replace("- 3", "- 4", 1))
    one_caller_too_many = "from hub import hub\n" + function("other", "hub")
    assert edit(project, "other.py", one_caller_too_many)["symbols"].counts["files_linked"] == 1
    edit(project, "other.py", "from hub import hub\n" + function("other"))
    linked = edit(project, "hub.py", function("hub") + function("later"))["symbols"]
    assert linked.counts["files_linked"] == 2
    assert ("Base.run", "later") in project.edges("calls")
    edit(project, "hub.py", function("hub") + function("later", "hub"))
    edit(project, "a.h", "namespace n { /* Makes it twice as large. */ int twice(int); int thrice(int); }")
    assert edit(project, "new.py", function("near"))["symbols"].counts["files_linked"] == 1
    edit(project, "hub.py", None)
    assert project.content() == project.clean_build()


def test_only_the_neighbours_are_read(project, monkeypatch):
    read, stored_rows = set(), NeighbourInputs.stored_rows

    def watched(inputs):
        rows = stored_rows(inputs)
        read.update(row["path"] for row in rows.values() if row["name"])
        return rows

    monkeypatch.setattr(NeighbourInputs, "stored_rows", watched)
    edit(project, "base.py", "class Base:\n    def walk(self, x):\n        return x * 3 + x - 1\n")
    assert read == {"base.py", "deep/child.py", "deep/er/grandchild.py"}


def test_the_levels_above_are_marked_stale_while_the_llm_is_down(coded):
    coded.write("x/a.py", function("f", "g") + function("g"))
    coded.write("y/b.py", function("h"))
    coded.sync()
    coded.write("x/a.py", function("f", "g", "g") + function("g"))
    coded.llm.fails = lambda prompt: True
    coded.follow("x/a.py")
    assert {name for name, row in coded.summaries().items() if row["stale"]} == {
        "f",
        "g",
        "x/a.py",
        "x/",
        "/",
    }
    coded.llm.fails = lambda prompt: False
    coded.assert_exact()


def test_classes_that_derive_from_each_other_are_summarized_as_in_a_clean_build(coded):
    knot = "class A(B): pass\nclass B(C, D): pass\nclass C(A, D): pass\nclass D(B, C): pass\n"
    coded.write("knot.py", knot)
    coded.sync()
    assert all(coded.summaries()[name]["inputs"] == "{}" for name in "ABCD")
    edit(coded, "knot.py", knot.replace("A(B)", "A"))


def test_a_kill_after_the_first_write_leaves_the_dependents_to_be_linked(world, monkeypatch):
    world.write("a.py", function("f"))
    world.write("b.py", "from a import g\n" + function("caller", "g"))
    world.write("c.py", function("h"))
    world.sync()
    world.write("a.py", function("f") + function("g"))

    def die(*_):
        raise StoreError("killed")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(GraphPlan, "edge_changes", die)
        world.sync()
    world.assert_exact()
    assert world.edges("calls") == {("caller", "g")}


def test_names_with_odd_letters_are_found_in_other_files_calls(world):
    world.write("A.java", "class A { void run() { } }")
    world.write("B.java", "class B { void go(A a) { a.$größe(); } }")
    world.write("C.java", "class C { void go(A a) { a.run(); } }")
    world.sync()
    results = edit(world, "A.java", "class A { void run() { } void $größe() { } }")
    assert results["symbols"].counts["files_linked"] == 2
    assert ("B.go", "A.$größe") in world.edges("calls")
