"""The zip that a Word file is: the parts that can be read, and the references between them."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from slf_app.errors import quote
from slf_app.formats.rich.extract import GREY_PNG, NOWHERE, Extract, Slot, UnreadableError

Element: TypeAlias = etree._Element

# Parts by the last word of their relationship's type, in the order in which they are read.
SEEN = ["officeDocument", "header", "footer", "footnotes", "endnotes", "comments", "chart"]
SEEN += ["chartEx", "chartUserShapes", "diagramData"]
_UNSEEN = ["diagramDrawing", "glossaryDocument", "core-properties", "custom-properties"]
_UNSEEN += ["styles", "numbering", "settings", "fontTable", "theme", "themeOverride"]
_UNSEEN += ["commentsExtended", "commentsIds", "commentsExtensible", "chartStyle"]
_UNSEEN += ["chartColorStyle", "diagramLayout", "diagramQuickStyle", "diagramColors"]
_READ = (*SEEN, *_UNSEEN)
_STRIPPED = {
    "extended-properties": "statistics and the company",
    "thumbnail": "the preview picture",
    "customXml": "custom XML",
    "people": "authors' names",
    "font": "embedded fonts",
    "attachedTemplate": "the template's path",
    "printerSettings": "printer settings",
    "webSettings": "web settings",
    "stylesWithEffects": "a copy of the styles",
    "classificationlabels": "sensitivity labels",
}
_TYPES = "[Content_Types].xml"
_PLACEHOLDER = "word/media/left-out.png"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


class PackagePart(NamedTuple):
    name: str
    kind: str
    root: Element
    links: dict[str, Slot]
    """The targets of its links, by the ids that it calls them."""


def local(name: str) -> str:
    """A tag or an attribute's name, less its namespace, which differs in strict files."""
    return name.rpartition("}")[2]


def references(element: Element) -> Iterator[str]:
    """The ids of the relationships that it names."""
    for name, value in element.items():
        if "/relationships}" in name or local(name) == "relid":
            yield value


def remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


class Package:
    """Only what its relationships lead to, and we can read, is written again."""

    def __init__(self, data: bytes, extract: Extract) -> None:
        self._extract = extract
        self._trees = dict[str, Element]()
        self._accounted = {_TYPES.lower()}
        self._has_pictures = False
        self.parts = list[PackagePart]()
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
            members = [each for each in self._archive.infolist() if not each.is_dir()]
            extract.spend(sum(each.file_size for each in members), "bytes unpacked")
            self._members = {each.filename.lower(): each for each in members}
            self._parse(_TYPES)
            self._follow("", None)
        except UnreadableError:
            raise
        except (*_DAMAGE, etree.XMLSyntaxError):
            raise UnreadableError(
                "this Word file is damaged. Open it in Word, and save it again as .docx."
            ) from None
        self.parts.sort(key=lambda part: _READ.index(part.kind))
        if not self.parts or local(self.parts[0].root.tag) != "document":
            raise UnreadableError("this is not a Word file. Save it from Word as .docx.")
        for key, member in self._members.items():
            if not (key in self._accounted or key.startswith("customxml/") or ".rels" in key):
                extract.stripped(f"the unused part {quote(member.filename)}")

    def _parse(self, name: str) -> Element:
        member = self._members[name.lower()]
        self._extract.spend(member.file_size, "bytes of markup")
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(self._archive.read(member), parser)
        if root.getroottree().docinfo.doctype:
            raise ValueError("a document type could define text that we do not see")
        self._accounted.add(name.lower())
        self._trees[name] = root
        return root

    def _follow(self, name: str, root: Element | None) -> dict[str, Slot]:
        """Takes in all that a part refers to. Returns its links."""
        folder, file = posixpath.split(name)
        index = posixpath.join(folder, "_rels", f"{file}.rels")
        links, gone = dict[str, Slot](), set[str]()
        for each in list(self._parse(index)) if index.lower() in self._members else []:
            kind, target = each.get("Type", "").rpartition("/")[2], each.get("Target", "")
            path = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
            if kind == "hyperlink":
                clear = partial(each.attrib.update, {"Target": NOWHERE, "TargetMode": "External"})
                links[each.get("Id", "")] = self._extract.address(target, clear)
            elif kind == "image":
                self._leave_out(f"the picture {quote(posixpath.basename(path))}", path)
                each.attrib.pop("TargetMode", None)
                each.set("Target", posixpath.relpath(f"/{_PLACEHOLDER}", f"/{folder}"))
                self._has_pictures = True
            elif kind in _READ and path.lower() in self._members and not each.get("TargetMode"):
                if path not in self._trees:
                    inner = self._parse(path)
                    self.parts.append(PackagePart(path, kind, inner, self._follow(path, inner)))
            else:
                if kind in _STRIPPED:
                    self._extract.stripped(_STRIPPED[kind])
                    self._accounted.add(path.lower())
                else:
                    self._leave_out(f"the embedded {quote(posixpath.basename(path))}", path)
                gone.add(each.get("Id", ""))
                remove(each)
        if gone and root is not None:
            for element in [each for each in root.iter() if gone.intersection(references(each))]:
                remove(next(element.iterancestors("{*}ext"), element))  # an extension goes whole
        return links

    def _leave_out(self, what: str, path: str) -> None:
        self._extract.unread(what)
        self._accounted.add(path.lower())

    def written(self) -> bytes:
        types, kept = self._trees[_TYPES], {f"/{name.lower()}" for name in self._trees}
        for each in list(types):
            if (name := each.get("PartName")) and unquote(name).lower() not in kept:
                remove(each)
        files = dict[str, bytes]()
        if self._has_pictures:
            tag = types.tag.removesuffix("Types") + "Override"
            etree.SubElement(types, tag, PartName=f"/{_PLACEHOLDER}", ContentType="image/png")
        for name, root in self._trees.items():
            files[name] = etree.tostring(root, encoding="UTF-8", standalone=True)
        if self._has_pictures:
            files[_PLACEHOLDER] = GREY_PNG
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return output.getvalue()
