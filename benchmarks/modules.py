"""A made-up Python package of any size, and edits to it. Each module calls two others and one helper."""

import random
from pathlib import Path

from tests.support.files import paragraph

_FUNCTIONS = 8
_HELPER = 'def checked(value):\n    """Every module calls this."""\n    assert value\n    return value\n'


def path_of(number: int) -> str:
    return f"code/p{number // 100}/m{number}.py"


def write_package(root: Path, modules: int) -> None:
    for number in range(modules):
        (file := root / path_of(number)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_module(number, random.Random(number).choices(range(modules), k=2)))
        (root / "code/helper.py").write_text(_HELPER)


def change_a_body(file: Path, word: str) -> None:
    """A function gets another docstring and one more call."""
    head, _, rest = file.read_text().rpartition('(value):\n    """')
    file.write_text(
        f'{head}(value):\n    """{word} {rest.replace("return ", "return Worker().run(value) + ")}'
    )


def add_a_function(file: Path, word: str) -> None:
    added = (
        f'\n\ndef {word}(value):\n    """Adds {word}."""\n    return checked(value) + Worker().run(value)\n'
    )
    file.write_text(file.read_text() + added)


def add_a_file(file: Path, word: str) -> None:
    """And an import of it, and a function."""
    file.with_stem(word).write_text(_HELPER)
    file.write_text(f"from .{word} import checked as {word}_checked\n{file.read_text()}")
    add_a_function(file, word)


def add_a_package(file: Path, word: str) -> None:
    """And a function."""
    file.with_name(word).mkdir()
    (file.with_name(word) / "__init__.py").write_text(_HELPER)
    add_a_function(file, word)


EDITS = {
    "An edit in a function": change_a_body,
    "A new function": add_a_function,
    "A new file": add_a_file,
    "A new package": add_a_package,
}


def _module(number: int, others: list[int]) -> str:
    imports = [
        f"from code.p{other // 100} import m{other} as {name}"
        for other, name in zip(others, ("first", "second"), strict=True)
    ]
    worker = (
        f'class Worker:\n    """{paragraph(f"class {number}", 22)}"""\n\n'
        f'    def run(self, value):\n        """{paragraph(f"run {number}", 22)}"""\n'
        f"        return checked(value) + m{number}_0(value)"
    )
    functions = (
        f'def m{number}_{index}(value):\n    """{paragraph(f"code {number} {index}", 33)}"""\n'
        f"    while value > {index}:\n        value -= first.m{others[0]}_{index}(checked(value))\n"
        f"    return value * second.m{others[1]}_{(index + 1) % _FUNCTIONS}(value)"
        for index in range(_FUNCTIONS)
    )
    return (
        "\n\n\n".join(["\n".join(["from code.helper import checked", *imports]), worker, *functions]) + "\n"
    )
