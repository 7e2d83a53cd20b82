"""The languages that have a code graph."""

from enum import StrEnum
from typing import NamedTuple

from noesis_assets.domain.paths import is_url


class Family(StrEnum):
    """Languages whose files can refer to each other."""

    C = "c"
    PYTHON = "python"
    JAVASCRIPT = "javascript"
    GO = "go"
    RUST = "rust"
    JAVA = "java"


class Language(NamedTuple):
    name: str
    family: Family
    suffixes: str
    queries: str  # the files in queries/ that together describe it
    grammar: str  # a function of its tree-sitter package

    @property
    def separator(self) -> str:
        return "::" if self.family in (Family.C, Family.RUST) else "."


LANGUAGES = (
    Language("C", Family.C, "c", "c", "c.language"),
    # A .h file may be either, and the C++ grammar reads both.
    Language("C++", Family.C, "cc cpp cxx c++ h hh hpp hxx h++ inl ipp tpp", "c cpp", "cpp.language"),
    Language("Python", Family.PYTHON, "py pyw", "python", "python.language"),
    Language("JavaScript", Family.JAVASCRIPT, "js mjs cjs jsx", "ecma javascript", "javascript.language"),
    Language(
        "TypeScript", Family.JAVASCRIPT, "ts mts cts", "ecma typescript", "typescript.language_typescript"
    ),
    Language("TypeScript", Family.JAVASCRIPT, "tsx", "ecma typescript", "typescript.language_tsx"),
    Language("Go", Family.GO, "go", "go", "go.language"),
    Language("Rust", Family.RUST, "rs", "rust", "rust.language"),
    Language("Java", Family.JAVA, "java", "java", "java.language"),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


def language_of(path: str) -> Language | None:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if stem and not is_url(path) else None
