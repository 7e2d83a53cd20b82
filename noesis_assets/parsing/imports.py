"""What an import binds: names, each with the chain that it stands for."""

import re
from collections.abc import Iterator

from noesis_assets.parsing.chains import GLOBAL, JOINT, MODULE, expression
from noesis_assets.parsing.languages import Family
from noesis_assets.parsing.outline import WILDCARD

_USE_TOKEN = re.compile(r"\w+|[{},*]")
_GO_VERSION = re.compile(r"[./]v\d+$")


def module_step(text: str) -> str:
    return MODULE + "".join(text.strip("\"'`<> ").replace(JOINT, "").split("\n"))


def bindings(family: Family, module: str, member: str, name: str) -> Iterator[tuple[str, str]]:
    """Takes the texts of an import's captures. An import that binds nothing gets the empty name."""
    step = module_step(module)
    if family is Family.JAVA:
        yield name or module.rpartition(".")[2], JOINT.join([GLOBAL, expression(module)])
    elif member:
        yield name or member, JOINT.join([step, member])
    elif family is Family.GO:
        yield name.replace(".", WILDCARD) or _GO_VERSION.sub("", step[1:]).rpartition("/")[2], step
    elif family is Family.PYTHON and not name:  # `import a.b` binds `a`
        package = module.partition(".")[0]
        yield from {package: module_step(package), "": step}.items()
    else:
        yield name, step


def use_tree(text: str) -> Iterator[tuple[str, str]]:
    """Rust's `a::{b, c::*, d as e}`."""
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    for token in (*_USE_TOKEN.findall(text), ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token not in ",}":
            path.append(token)
            continue
        elif path:
            renamed = len(path) > 2 and path[-2] == "as"
            steps = [step for step in prefixes[-1] + (path[:-2] if renamed else path) if step != "self"]
            if steps:
                yield path[-1] if renamed else steps[-1], JOINT.join(s for s in steps if s != WILDCARD)
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        path = []
