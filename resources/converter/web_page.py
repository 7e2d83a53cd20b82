"""A web page without its navigation. In doubt, text stays."""

import re
from dataclasses import replace

from bs4 import BeautifulSoup, Tag

from noesis_assets.domain.extract import Extract
from noesis_assets.reading.formats import Format
from noesis_assets.reading.markup import MAX_HEADING
from noesis_assets.resources.converter.job import Job
from noesis_assets.resources.converter.office import convert_html

_NEVER_TEXT = ["title", "script", "style", "template", "svg", "iframe", "select", "dialog"]
_CONTENT = ["main", "article", "section"]
_CHROME_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "alertdialog"}
_CHROME_NAME = re.compile(
    r"nav|menu|sidebar|breadcrumb|footer|header|\btoc\b|share|social|related|skip|editsection"
)
_CONSENT_NAME = re.compile(r"(?:cookie|consent|gdpr)[-_]?(?:banner|bar|notice|consent|popup|modal)")
_HEADING = re.compile(r"^h\d$")
_NAV_CHARS = 120  # besides its links, such as the title between "previous" and "next"
_PERMALINKS = {"¶", "#", "§", "🔗", "\u200b"}


def convert_web_page(job: Job) -> Extract:
    page = BeautifulSoup(job.data.decode("utf-8-sig"), "lxml")
    title = (
        " ".join(page.title.get_text().split()) if page.title and not page.title.find_parent("svg") else ""
    )
    for tag in page.find_all(_NEVER_TEXT):
        tag.decompose()
    # Where a page leaves out these tags, or has text after them, the parser puts content outside the body.
    for tag in page.find_all(["html", "head", "body"]):
        tag.unwrap()
    body = page.new_tag("body")
    body.extend(page)
    for block in body.find_all("pre"):  # docling would make each marked-up word a piece of inline code
        for line_break in block.find_all("br"):
            line_break.replace_with("\n")
        block.string = block.get_text()
    whole = body.decode()
    _drop_chrome(body)
    content = _main_part(body)
    # A page of nothing but links is still what was asked for.
    html = content.decode() if _chars(content) else whole
    extract = convert_html(replace(job, data=f"<html>{html}</html>".encode("utf-8-sig"), kind=Format.HTML))
    return replace(extract, title=title[:MAX_HEADING] or extract.title)


def _drop_chrome(body: Tag) -> None:
    waiting = list(body.find_all(recursive=False))
    while waiting:
        tag = waiting.pop()
        if not _is_chrome(tag):
            waiting += tag.find_all(recursive=False)
        elif tag.name == "header" and (heading := tag.h1) and not heading.a:
            tag.replace_with(heading)
        else:
            tag.extract()


def _is_chrome(tag: Tag) -> bool:
    if tag.name == "a":
        return tag.get_text().strip() in _PERMALINKS or bool(
            re.match(r"(?i)\s*(skip|jump) to ", tag.get_text())
        )
    if tag.name == "button":
        return not (tag.has_attr("aria-expanded") or tag.find_parent(_HEADING))
    names = " ".join([*tag.get_attribute_list("class"), *tag.get_attribute_list("id")]).lower()
    is_suspect = (
        tag.name == "nav"
        or tag.get("role") in _CHROME_ROLES
        or (tag.name in ("header", "footer") and not tag.find_parent(_CONTENT))
        or (
            re.search(r"\bnav", names) and tag.a and _prose_chars(tag) < _NAV_CHARS and not tag.find(_HEADING)
        )
        or (_CONSENT_NAME.search(names) and tag.name != "section")
        or ((tag.name == "aside" or _CHROME_NAME.search(names)) and _link_share(tag) > 0.5 and not tag.h1)
    )
    # An unclosed tag wraps the rest of the page.
    return bool(is_suspect) and not tag.find(["main", "article"]) and not tag.find(role="main")


def _main_part(body: Tag) -> Tag:
    """The page's own mark counts if most of the text is inside it."""
    marked = body.find_all("main") or body.find_all(role="main")
    if len(marked) != 1 or 2 * _prose_chars(marked[0]) <= _prose_chars(body):
        return body
    first = marked[0].find(["h1", "h2", "p"])
    if body.h1 and not marked[0].h1 and not (first and first.name in ("h1", "h2")):
        marked[0].insert(0, body.h1)
    main: Tag = marked[0]
    main.name = "body"
    return main


def _chars(tag: Tag) -> int:
    return sum(map(len, tag.stripped_strings))


def _prose_chars(tag: Tag) -> int:
    return _chars(tag) - sum(map(_chars, tag.find_all("a", href=True)))


def _link_share(tag: Tag) -> float:
    return 1 - _prose_chars(tag) / chars if (chars := _chars(tag)) else 0
