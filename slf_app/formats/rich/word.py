"""Word files (.docx). Their XML is edited in place, so the layout stays."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from slf_app.formats.rich.extract import PARAGRAPH, Extract, Flow, Slot, UnreadableError
from slf_app.formats.rich.word_package import (
    SEEN,
    Element,
    Package,
    PackagePart,
    local,
    references,
    remove,
)

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_PLAIN_SHAPE_POINTS = 12
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_GAPS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "sym": " "}
_DELETED, _INSERTED = {"del", "moveFrom"}, {"ins", "moveTo"}

# Elements and attributes that say who, or hold an encoded copy of some text.
_STRIPPED_ELEMENTS = {
    "creator": "authors' names",
    "lastModifiedBy": "authors' names",
    "docVars": "document variables",
    "mailMerge": "the mail merge's source",
    "dataBinding": "custom XML",
    "fldData": "field data",
    "binData": "field data",
    "smartTagPr": "smart tags",
    "customXmlPr": "custom XML",
    "signatureline": "signature details",
    "ink": "ink",
}
_AUTHORS = {"author": "Author", "initials": "A", "ed": "Author", "userId": "Author"}
_ENCODED = {"gfxdata", "equationxml"}

# Attributes in which a person can type: anywhere, and then on certain elements.
_TYPED = {"descr", "title", "alt", "tooltip", "string", "displayText", "href", "tgtFrame"}
_TYPED |= {"docLocation"}
_VALUES = ["alias", "tag", "default", "listEntry", "helpText", "statusText", "tblCaption"]
_VALUES += ["tblDescription", "lvlText", "description", "docPart", "entryMacro", "exitMacro"]
_TYPED_ON = dict.fromkeys(_VALUES, "val") | {"listItem": "value", "comboBox": "lastValue"}
_TYPED_ON |= dict.fromkeys(["docPr", "cNvPr", "theme"], "name")
_TYPED_ON |= {"dropDownList": "lastValue"}
_IDENTIFIERS = {"bookmarkStart": "name", "hyperlink": "anchor", "property": "name", "shape": "id"}
_STYLE_REFERENCES = ("pStyle", "rStyle", "tblStyle", "basedOn", "next", "link", "styleLink")
# What Word makes up itself, and a model could only harm.
_GENERATED = re.compile(
    r"_(Toc|Ref|Hlk|GoBack)\d*|_x0000_\w\d+|(Picture|Image|Text Box|Shape|Frame) ?\d+"
    r"|Office Theme|(%\d\W*)+"
)
_NUMERIC = {"posOffset", "align", "pctWidth", "pctHeight", "pctPosHOffset", "pctPosVOffset"}
_NUMERIC |= {"created", "modified", "lastPrinted", "revision", "language", "formatCode"}
_NUMERIC |= {"bool", "filetime"}
_PLAIN_FIELD = re.compile(
    r"\s*(PAGE|NUMPAGES|SECTIONPAGES|TOC|SEQ \w+|FORM\w+|DATE|TIME"
    r"|(PAGEREF|REF|NOTEREF|HYPERLINK \\l) \"?_(Toc|Ref)\d+\"?)"
    r"(\s+(\\[*#@]?\s*\w?|MERGEFORMAT|(?i:arabic|roman)|\"[\d\WdMyHhms]*\"))*\s*"
)
_FIELD_KEYWORD = re.compile(r"\s*[A-Z]*\s*")


def _set_text(element: Element, text: str) -> None:
    element.text = text
    if "wordprocessingml" in element.tag:
        element.set(_SPACE, "preserve")


def _set_value(element: Element, text: str) -> None:
    element.text = text
    if "VTypes}" in element.tag:  # a property that was a number is one no longer
        element.tag = element.tag.removesuffix(local(element.tag)) + "lpwstr"


def _replace_hyphen(element: Element, text: str) -> None:
    element.tag = element.tag.removesuffix("noBreakHyphen") + "t"
    _set_text(element, text)


def _value(element: Element, attribute: str) -> str:
    return next((value for name, value in element.items() if local(name) == attribute), "")


def _leave_out_drawings(root: Element, extract: Extract) -> None:
    """A freehand shape could be a signature. A box takes its place."""
    for shape in list(root.iter("{*}custGeom", "{*}shape", "{*}polyline")):
        outline = shape.get("path") or shape.get("points") or ""
        if max(outline.count(",") // 2, len(shape.findall(".//{*}pt"))) > _PLAIN_SHAPE_POINTS:
            extract.unread("a drawing")
            if outline:
                remove(shape)
            else:
                shape.clear()
                shape.tag = shape.tag.removesuffix("custGeom") + "prstGeom"
                shape.set("prst", "rect")


def _strip(root: Element, extract: Extract) -> None:
    for element in list(root.iter()):
        tag = local(element.tag)
        if tag in _STRIPPED_ELEMENTS:
            if len(element) or element.text or element.attrib:
                extract.stripped(_STRIPPED_ELEMENTS[tag])
            remove(element)
        elif tag == "Fallback" and element.find(".//{*}txbxContent") is not None:
            remove(element)  # a text box again, for Word 2007 and older
        elif tag == "svgBlip":  # it would name the placeholder, which is no SVG
            remove(element.getparent())
        for name in element.keys():  # noqa: SIM118
            if local(name) in _ENCODED:
                del element.attrib[name]
            elif local(name) in _AUTHORS and element.get(name) != _AUTHORS[local(name)]:
                element.set(name, _AUTHORS[local(name)])
                extract.stripped("authors' names")


def _inline(element: Element, within: frozenset[str]) -> Iterator[tuple[Element, frozenset[str]]]:
    """All in a paragraph but its text boxes, each with the tags that it lies within."""
    for child in element:
        if (tag := local(child.tag)) != "p":
            yield child, within
            yield from _inline(child, within | {tag})


class _PartReader:
    def __init__(self, part: PackagePart, extract: Extract, styles: set[str]) -> None:
        self._part, self._extract, self._styles = part, extract, styles
        self._flow = extract.body if part.kind in SEEN else extract.side
        self._slots = dict[Element, Slot]()

    def read(self) -> None:
        for paragraph in self._part.root.iterdescendants("{*}p"):
            self._paragraph(paragraph)
        for element in self._part.root.iter():
            self._attributes(element)
            self._loose_text(element)
            for link in filter(None, map(self._part.links.get, references(element))):
                self._extract.tie(link, self._slots_in(element))

    def _slots_in(self, element: Element) -> list[Slot]:
        return [self._slots[each] for each in element.iter() if each in self._slots]

    def _slot(self, element: Element) -> Slot:
        if element not in self._slots:
            if local(element.tag) == "noBreakHyphen":
                self._slots[element] = Slot("-", partial(_replace_hyphen, element))
            else:
                self._slots[element] = Slot(element.text or "", partial(_set_text, element))
        return self._slots[element]

    def _paragraph(self, paragraph: Element) -> None:
        """One with tracked deletions is also read as it was, where they have their context."""
        content = list(_inline(paragraph, frozenset()))
        cell = paragraph.getparent()
        starts_cell = local(cell.tag) == "tc" and cell.find("{*}p") is paragraph
        goes_on = (
            starts_cell and next(cell.itersiblings(cell.tag, preceding=True), None) is not None
        )
        self._flow.gap("\t" if goes_on else PARAGRAPH)
        self._runs(self._flow, [each for each, within in content if not within & _DELETED])
        deleted = [each for each, within in content if within & _DELETED and each.text]
        if deleted:
            self._extract.side.gap(PARAGRAPH)
            before = [
                each for each, within in content if within & _DELETED or not within & _INSERTED
            ]
            self._runs(self._extract.side, before)
            for each in deleted:
                if each in self._slots:
                    self._extract.terse(self._slots[each])
        self._fields([each for each, _ in content])

    def _runs(self, flow: Flow, elements: list[Element]) -> None:
        for element in elements:
            tag = local(element.tag)
            if tag in ("t", "delText", "noBreakHyphen"):
                flow.show(self._slot(element))
            elif tag in _GAPS and local(element.getparent().tag) in ("r", "p"):
                flow.gap(_GAPS[tag])

    def _fields(self, elements: list[Element]) -> None:
        """A field's code may be split over runs, and is followed by the text that it shows."""
        code, shown = list[Element](), list[Slot]()
        for element in elements:
            tag = local(element.tag)
            if tag in ("instrText", "delInstrText"):
                code.append(element)
            elif tag == "fldChar":
                shown = []
                self._field_code(code, shown)
                code = []
            elif element in self._slots:
                shown.append(self._slots[element])
        self._field_code(code, [])

    def _field_code(self, elements: list[Element], shown: list[Slot]) -> None:
        def store(code: str) -> None:
            for element in elements:
                _set_text(element, code if element is elements[0] else "")

        self._code("".join(self._slot(each).text for each in elements), store, shown)

    def _code(self, code: str, store: Callable[[str], object], shown: list[Slot]) -> None:
        if not code.strip() or _PLAIN_FIELD.fullmatch(code):
            return
        keyword = (_FIELD_KEYWORD.match(code) or [""])[0]
        if keyword.strip() == "HYPERLINK":
            clear = partial(store, ' HYPERLINK "about:blank" ')
            self._extract.tie(self._extract.address(code[len(keyword) :], clear), shown)
        else:
            self._extract.aside(code, store)

    def _attributes(self, element: Element) -> None:
        tag = local(element.tag)
        for name, value in element.items():
            key, store = local(name), partial(element.set, name)
            if key == "instr":
                self._code(value, store, self._slots_in(element))
            elif key == "fullDate":  # a date picker's value, beside the date that it shows
                del element.attrib[name]
            elif _GENERATED.fullmatch(value):
                continue
            elif key == "styleId" or tag in _STYLE_REFERENCES:
                self._extract.identifier(value, store, read=value in self._styles)
            elif tag in ("name", "aliases") and element.getparent() is not None:
                style = _value(element.getparent(), "styleId")
                self._extract.identifier(value, store, read=not style or style in self._styles)
            elif _IDENTIFIERS.get(tag) == key:
                self._extract.identifier(value, store)
            elif key in _TYPED or _TYPED_ON.get(tag) == key:
                self._extract.aside(value, store)

    def _loose_text(self, element: Element) -> None:
        """Whatever else stands between tags: properties, and a chart's values."""
        if element.tail and element.tail.strip():
            self._extract.aside(element.tail, partial(setattr, element, "tail"))
        if element.text and element not in self._slots and local(element.tag) not in _NUMERIC:
            self._extract.aside(element.text, partial(_set_value, element))


def read(data: bytes, extract: Extract) -> Callable[[], bytes]:
    if data.startswith(_OLD_OFFICE):
        raise UnreadableError(
            "this Word file is encrypted, or in the old .doc format. "
            "Save it as .docx with no password."
        )
    package = Package(data, extract)
    # LibreOffice marks no style as the user's own, and Word marks its "Heading 1 Char" so.
    own_styles = {
        _value(style, "styleId")
        for part in package.parts
        for style in part.root.iterfind("{*}style")
        if _value(style, "customStyle") in ("1", "true")
        and not _value(style, "styleId").endswith("Char")
    }
    for part in package.parts:
        _strip(part.root, extract)
        _leave_out_drawings(part.root, extract)
        _PartReader(part, extract, own_styles).read()
    return package.written
