"""Web pages. The parsed tree is written again, so nothing passes that the parser did not see."""

import base64
import re
from collections.abc import Callable
from functools import partial

from lxml import etree, html
from lxml.html import defs

from slf_app.errors import quote
from slf_app.formats.rich.extract import (
    GREY_PNG,
    PARAGRAPH,
    Extract,
    Slot,
    UnreadableError,
)

_BLOCKS = """address article aside blockquote body button caption dd details dialog div dl dt
fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav noscript ol
option p pre section select summary table template text textarea title tr ul"""
_GAPS = dict.fromkeys(_BLOCKS.split(), PARAGRAPH) | {"br": "\n", "td": "\t", "th": "\t"}
_GAPS |= dict.fromkeys(["img", "input", "label", "rt"], " ")
_UNREAD = dict.fromkeys(["iframe", "frame", "object", "embed", "applet"], "an embedded file")
_UNREAD |= dict.fromkeys(["audio", "video"], "a recording")
_UNREAD |= dict.fromkeys(["path", "polyline", "polygon", "image", "canvas"], "a drawing")
_STRIPPED = {"script": "scripts", "source": "other sizes of pictures"}
_STRIPPED |= dict.fromkeys(["noembed", "noframes", "xml"], "content for other programs")
_OTHER_TAG = re.compile(r"bdi|data|picture|slot|search|\w{1,3}:\w+|[a-z]+-[a-z\d-]+")
_ATTRIBUTE = re.compile(r"[a-z][a-z\d_:-]*", re.ASCII)
_ADDRESSES = {"href", "src", "action", "formaction", "cite", "longdesc", "ping", "xlink:href"}
_NAMES = {"id", "class", "for", "headers", "aria-labelledby", "aria-describedby"}
_PICTURES = {"srcset", "background", "poster", "imagesrcset"}
# Attributes that hold one of a few fixed words or a measure, if they look like it.
_LAYOUT = """align bgcolor border cellpadding cellspacing charset clear color cols colspan cx cy dir
fill frame height hspace http-equiv lang link loading media method r rel role rows rowspan rules rx
ry scope shape size span start stroke target type valign viewbox vlink vspace width x x1 x2 xml:lang
y y1 y2"""
_LAYOUT_NAMES = frozenset(_LAYOUT.split())
_LAYOUT_VALUE = re.compile(r"[a-z\d#%_/.\- ]{0,30}|[a-z]{2}-[A-Z]{2}|#?[A-F\d]{6}")
_WORD = r"[^ \t\r\n\xad]+"  # a soft hyphen is not seen, and would part a name
_WORDS_OR_SPACE = re.compile(rf"({_WORD}(?: {_WORD})*)|[ \t\r\n]+")
_CONTROLS = re.compile(  # which the tree cannot be given back
    r"(?i)[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*([1-8]|1[124-9]|2\d|3[01])(?!\d);?|&#x0*([1-8bcef]|1[\da-f])(?![\da-f]);?"
)
_CHARSET = re.compile(rb"(?i)<meta[^>]{0,200}charset\s*=\s*[\"']?([\w-]+)")
_CSS = re.compile(
    r"""(?isx) (?P<comment>/\*.*?(?:\*/|\Z))
    | url\(\s*(?P<url>"[^"]*"|'[^']*'|[^)]*)\s*\)
    | font(?:-family)?\s*:[^;{}(/]*
    | (?P<string>"[^"]*"|'[^']*')
    | --[\w-]+\s*:(?P<variable>[^;{}(/"']*)
    | [.\#](?P<name>[^\W\d][\w-]*)(?=[^{};]{0,500}\{)"""
)
_GREY = f"data:image/png;base64,{base64.b64encode(GREY_PNG).decode()}"


class _PageReader:
    def __init__(self, extract: Extract) -> None:
        self._extract, self._body = extract, extract.body

    def read(self, root: html.HtmlElement) -> None:
        for element in list(root.iter()):
            self._strip(element)
            if isinstance(element.tag, str) and not _is_tag(element):
                self._extract.stripped("unknown tags")  # such as <ann@example.org>
                element.tag = "span"
                element.attrib.clear()
        starts, preformatted = list[int](), 0
        for event, element in etree.iterwalk(root, events=("start", "end")):
            is_start = event == "start"
            self._body.gap(_GAPS.get(element.tag, ""))
            if element.tag in ("pre", "textarea"):
                preformatted += 1 if is_start else -1
            if is_start:
                starts.append(len(self._body.pieces))
                if element.tag == "style":
                    self._css(element.text or "", partial(setattr, element, "text"))
                else:
                    self._text(element, "text", bool(preformatted))
            else:
                self._attributes(element, starts.pop())
                self._text(element, "tail", bool(preformatted))

    def _strip(self, element: html.HtmlElement) -> None:
        if not isinstance(element.tag, str):
            self._extract.stripped("comments")
        elif element.tag in _UNREAD:
            self._extract.unread(_UNREAD[element.tag])
        elif element.tag in _STRIPPED:
            self._extract.stripped(_STRIPPED[element.tag])
        elif element.tag == "meta" and element.get("name", "").lower() == "author":
            self._extract.stripped("authors' names")
        elif element.tag != "meta" or not (element.get("charset") or element.get("http-equiv")):
            return
        if element.getparent() is not None:
            element.drop_tree()

    def _text(self, element: html.HtmlElement, which: str, preformatted: bool) -> None:
        if not (text := getattr(element, which)):
            return
        slot = Slot(text, partial(setattr, element, which))
        if element.tag == "title":
            self._extract.terse(slot)
        if preformatted:
            self._body.show(slot)
            return
        for found in _WORDS_OR_SPACE.finditer(text):
            if found[1]:
                self._body.show(slot, *found.span())
            else:
                self._body.gap(" ")

    def _attributes(self, element: html.HtmlElement, first_piece: int) -> None:
        attributes = [pair for pair in element.items() if _ATTRIBUTE.fullmatch(pair[0])]
        if len(attributes) < len(element.attrib):
            self._extract.stripped("unknown tags")
            element.attrib.clear()
            element.attrib.update(attributes)
        for name, value in attributes:
            store = partial(element.set, name)
            if name == "src" and element.tag in ("img", "input"):
                if value != _GREY:
                    file = "" if value.startswith("data:") else value.rpartition("/")[2]
                    self._extract.unread(f"the picture {quote(file)}" if file else "a picture")
                    store(_GREY)
            elif name == "style":
                self._css(value, store)
            elif name in _PICTURES or value.lstrip().lower().startswith("data:"):
                self._extract.unread("a picture or an embedded file")
                del element.attrib[name]
            elif name.startswith("on"):
                self._extract.stripped("scripts")
                del element.attrib[name]
            elif name in _ADDRESSES:
                target = self._extract.address(value, partial(store, "#"))
                self._extract.tie(target, self._body.slots_since(first_piece))
            elif name in _NAMES:
                parts = re.split(r"(\s+)", value)
                for number, part in enumerate(parts):
                    self._extract.identifier(part, partial(_store_part, parts, number, store))
            elif not (name.startswith("xmlns") or _is_layout(element.tag, name, value)):
                self._extract.aside(value, store)

    def _css(self, css: str, store: Callable[[str], object]) -> None:
        parts, done = list[str](), 0
        for found in _CSS.finditer(css):
            if not (kind := found.lastgroup):
                continue
            start, end = found.span(kind)
            parts += [css[done:start], found[kind]]
            done = end
            store_part = partial(_store_part, parts, len(parts) - 1, store)
            if kind == "comment":
                self._extract.stripped("comments")
                parts[-1] = ""
            elif kind == "url":
                self._extract.unread("a picture or a font in a style")
                parts[-1] = ""
            elif kind == "name":
                self._extract.identifier(found[kind], store_part)
            else:
                self._extract.aside(found[kind], partial(_store_quoted, store_part))
        parts.append(css[done:])
        store("".join(parts))


def _is_tag(element: html.HtmlElement) -> bool:
    if element.tag in defs.tags or element.tag in _GAPS or _OTHER_TAG.fullmatch(element.tag):
        return True
    return element.tag.isalpha() and next(element.iterancestors("svg", "math"), None) is not None


def _is_layout(tag: str, name: str, value: str) -> bool:
    if tag == "meta" and (name in ("name", "property") or value.startswith("width=")):
        return bool(re.fullmatch(r"[a-z\d:.=, _-]*", value))
    return name in _LAYOUT_NAMES and bool(_LAYOUT_VALUE.fullmatch(value))


def _store_part(parts: list[str], number: int, store: Callable[[str], object], part: str) -> None:
    parts[number] = part
    store("".join(parts))


def _store_quoted(store: Callable[[str], object], text: str) -> None:
    store('"' + re.sub(r"[\"'\\<]", "", text) + '"')


def read(data: bytes, extract: Extract, charset: str | None = None) -> Callable[[], bytes]:
    """What is written is UTF-8, and says so."""
    declared = _CHARSET.search(data, 0, 4096)
    text = extract.decoded(data, charset or (declared[1].decode() if declared else None))
    data = _CONTROLS.sub(" ", text).encode(errors="replace")
    extract.spend(len(data), "bytes of markup")
    # A browser shows what follows these tags, where the parser would stop.
    data = re.sub(rb"(?i)</(html|body)\s*>", b"", data)
    parser = html.HTMLParser(encoding="utf-8", default_doctype=False, huge_tree=True)
    try:
        root = html.document_fromstring(data, parser, ensure_head_body=True)
    except etree.ParserError:
        root = html.document_fromstring("<p></p>", parser, ensure_head_body=True)
    if parser.error_log.filter_from_fatals():
        raise UnreadableError("this web page is nested too deeply, or damaged. Save it again.")
    if root.getprevious() is not None:
        extract.stripped("comments")
    _PageReader(extract).read(root)
    root.head.insert(0, root.makeelement("meta", charset="utf-8"))
    doctype = root.getroottree().docinfo.doctype
    if doctype and "-//W3C//" not in doctype:
        doctype = "<!DOCTYPE html>"
    return lambda: html.tostring(root, encoding="utf-8", doctype=doctype or None)
