"""Blanking the export and annotation macros of C and C++, which the grammar takes for types and names."""

import re
import string

from noesis_assets.parsing.conditionals import blank, flatten_conditionals

_MACRO = re.compile(rb"\b(?:_*[A-Z][A-Z0-9_]{2,}|__declspec|__attribute__)\b")
_ARGUMENTS = rb"(?:\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*+\))?"
_MORE = rb"(?:\s+[A-Z_][A-Z0-9_]+\b" + _ARGUMENTS + rb")*"
_CALLED = re.compile(_ARGUMENTS)
_BEFORE_CLASS_NAME = re.compile(_MORE + rb"\s+(?!final\b)[\w:]+\s*(?:<[^;{]*>\s*)?(?:\{|:(?!:)|final\b)")
_BEFORE_DECLARATION = re.compile(
    rb"\s+(?:(?:const|struct|enum|unsigned)\s+)*+(?!operator\b)"
    rb"[\w:]++(?:<[^;{}()]*>)?[\s*&]++(?:[\w~]|\(\s*\w+\s*\)\s*\()"
)
_BEFORE_FUNCTION_NAME = re.compile(rb"\s+[\w:]+\s*\(")
_AFTER_PARAMETERS = re.compile(_MORE + rb"\s*(?:[{;=]|:(?!:)|override\b|const\b|noexcept\b)")
_ALWAYS = re.compile(
    rb"Q_OBJECT|\w*(?:GUARDED_BY|ACQUIRED_(?:AFTER|BEFORE)|(?:BEGIN|END)_(?:NAMESPACE|DECLS|EXPORT)"
    rb"|NAMESPACE_(?:BEGIN|END))\w*"
)
_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_STATEMENTS = {b"if", b"while", b"for", b"switch", b"return", b"else", b"case", b"sizeof", b"do", b""}
_TYPES = {b"void", b"int", b"char", b"long", b"bool", b"double", b"float", b"size_t"}
_QUALIFIERS = {b"const", b"override", b"noexcept", b"final"}
_PARENTHESES = re.compile(rb"[()]")
_NOT_CALLS = re.compile(r'"(?:[^"\\]|\\.)*"|/\*.*?\*/|\\\n|\w*\s*##\s*\w*|(?:\.|->|::)\s*\w+', re.S)
_CALLED_NAME = re.compile(r"\b([A-Za-z_]\w*)\s*\(")
_STATEMENT_MACRO = re.compile(r"[;{]\s*([A-Z_]+)(?=;)")
_LOOK_BACK = 1000


def without_macros(data: bytes) -> bytes:
    """Every offset and line stays where it was."""
    blanked = bytearray(data)
    flatten_conditionals(blanked)
    data = bytes(blanked)
    for macro in _MACRO.finditer(data):
        start, end = macro.span()
        # Most are constants, which an operator or a closing mark follows.
        if data[end : end + 1] in b",)]":
            continue
        called = _CALLED.match(data, end, end + _LOOK_BACK)
        end = called.end() if called else end
        if _is_annotation(data, macro[0], bytes(blanked[max(0, start - _LOOK_BACK) : start]), end):
            blank(blanked, start, end)
    return bytes(blanked)


def macro_calls(body: str, parameters: str) -> list[str]:
    """The names that a macro's body calls, or the one name that it stands for."""
    code = _NOT_CALLS.sub(" ", body).strip()
    names = [code] if code.isidentifier() else [*_CALLED_NAME.findall(code), *_STATEMENT_MACRO.findall(code)]
    return sorted(set(names) - set(re.findall(r"\w+", parameters)) - {word.decode() for word in _STATEMENTS})


def _is_annotation(data: bytes, name: bytes, before: bytes, end: int) -> bool:
    if before.rpartition(b"\n")[2].lstrip().startswith(b"#"):
        return False
    before = before.rstrip()
    word, limit = _last_word(before), end + _LOOK_BACK
    if _ALWAYS.fullmatch(name):
        return True
    if word in (b"class", b"struct", b"union", b"enum"):
        return bool(_BEFORE_CLASS_NAME.match(data, end, limit))
    if _closes_parameters(before) and _AFTER_PARAMETERS.match(data, end, limit):
        return True
    if (word in _TYPES or before.endswith(b"*")) and _BEFORE_FUNCTION_NAME.match(data, end, limit):
        return True
    following = data[end : end + 40].split(maxsplit=1)
    is_statement = bool(following) and following[0] in _STATEMENTS
    return not is_statement and bool(_BEFORE_DECLARATION.match(data, end, limit))


def _closes_parameters(before: bytes) -> bool:
    """Rather than a condition or a cast."""
    while (word := _last_word(before)) in _QUALIFIERS:
        before = before.removesuffix(word).rstrip()
    if not before.endswith(b")"):
        return False
    depth = 0
    for mark in reversed(list(_PARENTHESES.finditer(before))):
        depth += 1 if mark[0] == b")" else -1
        if not depth:
            word = _last_word(before[: mark.start()].rstrip())
            return (
                word not in _STATEMENTS
                and not word.isupper()
                and "foreach" not in word.decode().lower().replace("_", "")
            )
    return False


def _last_word(text: bytes) -> bytes:
    tail = text[-64:]
    return tail[len(tail.rstrip(_WORD_BYTES)) :]
