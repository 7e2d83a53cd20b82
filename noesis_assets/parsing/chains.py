"""Expressions and types as chains: the steps that lead from a name to a symbol, alike in every language.

`versions_->current()->Get` is `versions_|->|current|()|->|Get`. The first step may also be a type, as in
`:vector<File>`, or a module, as in `@./util`. The empty chain stands for what cannot be known.
"""

import re
from functools import lru_cache

CALL, INDEX, ARROW, GLOBAL, THIS, SUPER = "()", "[]", "->", "::", "this", "super"
TYPE, MODULE, JOINT = ":", "@", "|"
LONGEST = 400  # characters; each call in a long fluent chain would otherwise reread all before it

_SELF = {"self", "cls", "Self"}
_NAME = r"[\w$#~]+"
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_INNERMOST = re.compile(r"\([^()\[\]{}]*\)|\{[^()\[\]{}]*\}|(\[)[^()\[\]{}]*\]")
_ARGUMENTS = re.compile(r"(?:::)?<[^<>]*>")
_NOISE = re.compile(
    r"^(?:(?:new|await|mut)\s|[&*\s]|self::)+|\.\s*(?:await\b|unwrap\x01|expect\x01)|[?!]|\btemplate\s"
)
_CHAIN = re.compile(rf"\s*(?:::\s*)?{_NAME}(?:\s*(?:[\x01\x02]|(?:\.|::|\x03)\s*{_NAME}))*\s*")
_STEP = re.compile(rf"^\s*::|{_NAME}|[\x01-\x03]")
_MARKS = {"\1": CALL, "\2": INDEX, "\3": ARROW}
_CAST = re.compile(r"(?:std::)?(?:\w+_cast|make_unique|make_shared)\s*<(.+?)>\s*(?=\()")
_LEADING_GROUP = re.compile(r"\s*\(((?:[^()]|\([^()]*\))*)\)(?=\s*(?:\.|->|\[|$))")

_TYPE_NOISE = re.compile(
    r"\b(?:const|volatile|struct|class|union|typename|final|readonly|mut|dyn|impl|chan)\b"
    r"|(?<=[&<])'\w+,?|\|\s*(?:None|null|undefined)\b|\b(?:None|null|undefined)\s*\||\.\.\.|[*&'\"?\s]"
)
_TRANSPARENT = re.compile(
    r"(?:\w+(?:\.|::))*(?:Box|Rc|Arc|Optional|Option|Result|Promise|Type|type)<([\w.:]+)"
)
_PLAIN_TYPE = re.compile(r"(?:::)?\w[\w.:$]*(?:<[^|]*>(?:::\w+)?)?")
_INFERRED = {"auto", "var", "void", "int", "bool", "char", "double", "float", "str", "string"}


@lru_cache(maxsize=50_000)
def expression(text: str) -> str:
    if text.isidentifier():
        return THIS if text in _SELF else text
    if len(text) > LONGEST:
        return ""
    if cast := _CAST.match(text):
        return _after(type_named(cast[1]), _steps("_" + text[cast.end() :])[2:])
    if group := _LEADING_GROUP.match(text):
        return _after(expression(group[1]), _steps("_" + text[group.end() :])[1:])
    steps = _steps(text)
    if steps and steps[0] in _SELF:
        steps[0] = THIS
    return JOINT.join(steps)


@lru_cache(maxsize=50_000)
def type_named(text: str) -> str:
    """Without pointers and qualifiers. A list of T is written like a template, as `Array<T>`."""
    text = _TYPE_NOISE.sub("", text[:LONGEST]).removeprefix("(")
    text = text.removeprefix(":") if not text.startswith(GLOBAL) else text
    text = re.sub(r"^(?:map)?\[[^\]]*\](.+)|^(.+)\[\]$", lambda found: f"Array<{found[1] or found[2]}>", text)
    text = text.replace("[", "<").replace("]", ">").removesuffix(",error)")
    if found := _TRANSPARENT.match(text):
        return type_named(text[found.start(1) : -1] if text[found.end()] == "<" else found[1])
    if text in _SELF:
        return THIS
    return TYPE + text if _PLAIN_TYPE.fullmatch(text) and text not in _INFERRED else ""


@lru_cache(maxsize=50_000)
def type_parts(step: str) -> tuple[str, str]:
    """The chain that names a type step, and that of its last template argument."""
    name, _, arguments = step[1:].partition("<")
    inside, _, member = arguments.rpartition(">")
    depth, start = 0, 0
    for position, char in enumerate(inside):
        depth += (char == "<") - (char == ">")
        start = position + 1 if char == "," and not depth else start
    return expression(name + member), type_named(inside[start:])


def without_arguments(name: str) -> str:
    count = 1
    while count:
        name, count = _ARGUMENTS.subn("", name)
    return name


def _steps(text: str) -> list[str]:
    text, count = _STRING.sub("0", text).replace("->", "\3"), 1
    while count:
        text, count = _INNERMOST.subn(lambda found: "\2" if found[1] else "\1", text)
    text = _NOISE.sub("", without_arguments(text))
    if not _CHAIN.fullmatch(text) or text[0].isdigit():
        return []
    return [_MARKS.get(step, step.strip()) for step in _STEP.findall(text)]


def _after(head: str, steps: list[str]) -> str:
    return head and JOINT.join([head, *steps])
