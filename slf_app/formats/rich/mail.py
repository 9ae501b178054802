"""E-mail (.eml). A new message is built from what was read, with attachments by their own rules."""

import email
import email.errors
import email.policy
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.headerregistry import Address, HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from email.utils import getaddresses
from typing import Any

from slf_app.documents import limits
from slf_app.errors import InputError, quote
from slf_app.formats.rich import web_page
from slf_app.formats.rich.extract import PARAGRAPH, Extract, Slot, UnreadableError
from slf_app.formats.rich.kinds import KINDS, Kind

Build = Callable[[], EmailMessage]

_PEOPLE = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc")
_HEADERS = (*_PEOPLE, "Date", "Subject")
_STRUCTURE = ("content-", "mime-version")
_NOBODY = "hidden@redacted.invalid"
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_PLAIN = ("text/plain", "text/csv", "text/markdown", "text/tab-separated-values")
_PLAIN_SUFFIXES = (".txt", ".csv", ".tsv", ".md", ".log")
_SUFFIXES = (*_PLAIN_SUFFIXES, *(suffix for kind in KINDS for suffix in kind.suffixes))
_ENCODINGS = ("", "7bit", "8bit", "binary", "base64", "quoted-printable")
_LEFT_OUT = "[An attachment was left out here.]\n"
# Files pasted into a text: uuencoded, armoured, or as lines of base64.
_ENCODED = re.compile(
    r"(?m)^(?:[> ]*M[ -`]{60}\n)+(?:[> ]*[ -`]{1,61}\n){0,2}"
    r"|^(?:[> ]*[A-Za-z\d+/]{60,}\n)+[> ]*[A-Za-z\d+/]+=*$"
)
_UNDECODED = re.compile(r"(?i)\ufffd|=\?\S*\?[bq]\?")
_QUOTE_MARKS = r"(?:\A|(\n))(?:> ?)+"
_MALFORMED = (email.errors.MessageError, ValueError, IndexError, AttributeError, RecursionError)
_HEADER_TYPES: Any = HeaderRegistry()
_HEADER_TYPES.map_to_type("date", UnstructuredHeader)  # it may have become a stand-in
_WRITING = email.policy.SMTP.clone(cte_type="7bit", header_factory=_HEADER_TYPES)


def _header_text(value: Any) -> str:
    """On one line, and with a mark for each byte that was not decoded."""
    text = str(value).encode(errors="surrogateescape").decode(errors="replace")
    return " ".join(text.split())


def _person(name: str, address: str, extract: Extract) -> Callable[[], Address]:
    """An address goes whole, and with its owner's name."""
    named, addressed = extract.terse(Slot(name)), extract.terse(Slot(address))
    extract.body.show(named)
    extract.body.say(" <" if name else "")
    extract.body.show(addressed)
    extract.body.say(">" if name else "")

    def build() -> Address:
        if addressed.edits or named.edits:
            stand_in = named.result if named.edits else addressed.merged_edits()[0].replacement
            return Address(" ".join(stand_in.split()), addr_spec=_NOBODY)
        user, at, domain = address.rpartition("@")
        if at and address.isascii():
            return Address(name, user, domain)
        return Address(f"{name} {address}".strip())

    return build


def _people(values: list[Any], extract: Extract) -> Callable[[], Any]:
    people = list[Callable[[], Address]]()
    for value in values:
        if value.defects:  # the strict parser would drop what it cannot place
            text = _header_text(value)
            pairs = [each for each in getaddresses([text]) if any(each)] or [(text, "")]
        else:
            pairs = [(each.display_name, each.addr_spec) for each in value.addresses]
        for name, address in pairs:
            extract.body.say(", " if people else "")
            people.append(_person(_header_text(name), _header_text(address), extract))
    return lambda: [build() for build in people]


def _values(message: EmailMessage, name: str, extract: Extract) -> Iterator[Any]:
    """Old programs put raw bytes in headers. A garbled name would be missed, and still be known."""
    for raw in (raw for key, raw in message.raw_items() if key.lower() == name.lower()):
        with suppress(UnreadableError):
            raw = extract.decoded(raw.encode(errors="surrogateescape"), None)
        if _UNDECODED.search(_header_text(value := message.policy.header_fetch_parse(name, raw))):
            extract.unread(f"the header {name}, whose encoding is unknown")
        else:
            yield value


def _headers(message: EmailMessage, extract: Extract) -> dict[str, Callable[[], Any]]:
    headers = dict[str, Callable[[], Any]]()
    for name in _HEADERS:
        if values := list(_values(message, name, extract)):
            extract.body.gap(PARAGRAPH)
            extract.body.say(f"{name}: ")
            if name in _PEOPLE:
                headers[name] = _people(values, extract)
            else:
                extract.body.show(slot := extract.terse(Slot(_header_text(values[0]))))
                headers[name] = lambda slot=slot: slot.result  # type: ignore[misc]
    known = (*_STRUCTURE, *map(str.lower, _HEADERS))
    if not all(name.lower().startswith(known) for name in message):
        extract.stripped("routing and other headers")
    return headers


def _payload(part: EmailMessage) -> bytes:
    data = part.get_payload(decode=True)
    is_cut = any(isinstance(each, email.errors.InvalidBase64LengthDefect) for each in part.defects)
    if is_cut or str(part.get("Content-Transfer-Encoding", "")).strip().lower() not in _ENCODINGS:
        raise UnreadableError("its transfer encoding is unknown or damaged.")
    return data if isinstance(data, bytes) else b""


def _plain_text(part: EmailMessage, extract: Extract) -> Slot:
    text = extract.decoded(_payload(part), part.get_content_charset()).replace("\r\n", "\n")
    if str(part.get_param("delsp")).lower() == "yes":  # lines were broken inside words
        text = re.sub(r"(?<!\n--) \n(?:>+ ?)?", "", text)
    text, count = _ENCODED.subn("[Encoded data was left out here.]\n", text)
    if count:
        extract.unread("encoded data in the text")
    slot, start = Slot(text), 0
    for marks in re.finditer(_QUOTE_MARKS, text):  # they would part a name that is wrapped
        extract.body.show(slot, start, marks.start())
        extract.body.say("\n" * bool(marks[1]))
        start = marks.end()
    extract.body.show(slot, start)
    return slot


def _new_part(content: Any, *kind: str, **how: Any) -> EmailMessage:
    part = EmailMessage(_WRITING)
    part.set_content(content, *kind, **how)
    return part


def _kind_of(part: EmailMessage, suffix: str) -> Kind | None:
    named = (each for each in KINDS if suffix in each.suffixes)
    return next(named, None) or next((k for k in KINDS if k.type == part.get_content_type()), None)


def _content(part: EmailMessage, suffix: str, extract: Extract, depth: int) -> Build:
    content_type = part.get_content_type()
    if content_type in ("message/rfc822", "message/global"):
        if str(part.get("Content-Transfer-Encoding", "")).lower() in _ENCODINGS[-2:]:
            raise UnreadableError("a message that is encoded again cannot be read.")
        inner = _message(part.get_payload(0), extract, depth + 1)  # type: ignore[arg-type]
        return lambda: _new_part(inner())
    if suffix == ".eml":
        inner = _message(_parsed(_payload(part)), extract, depth + 1)
        return lambda: _new_part(inner())
    if content_type == "text/html":
        page = web_page.read(_payload(part), extract, part.get_content_charset())
        return lambda: _new_part(page().decode(), "html", cte="quoted-printable")
    if kind := _kind_of(part, suffix):
        write = kind.read(_payload(part), extract)
        return lambda: _new_part(write(), *kind.type.split("/"))
    is_other_file = re.search(r"\.\w{1,5}$", part.get_filename() or "")  # JSON, RTF or a calendar
    if suffix in _PLAIN_SUFFIXES or (content_type in _PLAIN and not is_other_file):
        slot = _plain_text(part, extract)
        subtype = part.get_content_subtype() if content_type in _PLAIN else "plain"
        return lambda: _new_part(slot.result, subtype, cte="quoted-printable")
    raise UnreadableError("only text, Word files, PDFs, web pages and messages are read.")


def _leaf(part: EmailMessage, extract: Extract, depth: int, as_side: bool) -> Build:
    """An attachment that cannot be read is left out, and does not stop its message."""
    name, inner = _header_text(part.get_filename() or ""), Extract(extract.encoding, extract.spent)
    suffix = next((each for each in _SUFFIXES if name.lower().endswith(each)), "")
    place = f"the attachment {quote(name)}" if name else None
    try:
        build = _content(part, suffix, inner, depth)
    except InputError as error:
        if not depth:
            raise
        extract.unread(str(error), place or "a part")
        return lambda: _new_part(_LEFT_OUT, disposition="inline")
    extract.include(inner, place, as_side)
    stem = extract.aside(name[: len(name) - len(suffix)])
    is_attached = part.is_attachment()

    def named() -> EmailMessage:
        new = build()
        if name or is_attached:
            del new["Content-Disposition"]
            file = {"filename": " ".join(stem.result.split()) + suffix} if name else {}
            new.add_header("Content-Disposition", "attachment", **file)
        return new

    return named


def _part(part: EmailMessage, extract: Extract, depth: int, as_side: bool = False) -> Build:
    if depth > limits.MAIL_DEPTH:
        raise UnreadableError(f"its parts are nested past the limit of {limits.MAIL_DEPTH} levels.")
    if part.get_content_type() in _ENCRYPTED and not depth:
        raise UnreadableError("this message is encrypted. Save it decrypted from the mail program.")
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        return _leaf(part, extract, depth, as_side)
    parts: Any = part.get_payload()
    # Alternatives say the same again, so only the first is the body.
    subtype = "alternative" if part.get_content_subtype() == "alternative" else "mixed"
    children = [
        _part(each, extract, depth + 1, as_side or (subtype == "alternative" and number > 0))
        for number, each in enumerate(parts)
    ]
    if (part.epilogue or "").strip():
        extract.unread("text after the last part")

    def build() -> EmailMessage:
        new = EmailMessage(_WRITING)
        new["Content-Type"] = f"multipart/{subtype}"
        new.set_payload([child() for child in children])
        return new

    return build


def _message(message: EmailMessage, extract: Extract, depth: int) -> Build:
    headers, body = _headers(message, extract), _part(message, extract, depth)

    def build() -> EmailMessage:
        new = body()
        for name, value in headers.items():
            new[name] = value()
        if "MIME-Version" not in new:
            new["MIME-Version"] = "1.0"
        return new

    return build


def _parsed(data: bytes) -> Any:
    return email.message_from_bytes(data.lstrip(b"\xef\xbb\xbf\r\n"), policy=email.policy.default)


def read(data: bytes, extract: Extract) -> Callable[[], bytes]:
    try:
        message = _parsed(data)
        if not any(name in message for name in (*_HEADERS, "Content-Type")):
            raise UnreadableError("this e-mail has no headers. Save it as .eml again.")
        build = _message(message, extract, 0)
    except InputError:
        raise
    except _MALFORMED:
        raise UnreadableError("this e-mail is damaged. Save it as .eml again.") from None
    return lambda: build().as_bytes()
