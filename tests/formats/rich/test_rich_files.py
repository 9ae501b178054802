"""Word files, PDFs, e-mail and web pages: their text, and what a redacted copy still holds.

letter.docx and letter.pdf are one invented letter, as LibreOffice 7.4 saves it.
"""

import email
import email.policy
import io
import json
import re
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pypdf
import pypdfium2
import pytest
from clinic import weak_model
from lxml import etree
from making import slf
from PIL import Image

import slf_app
from slf_app.documents import limits
from slf_app.documents.spans import Edit
from slf_app.errors import InputError
from slf_app.formats.alterations import UNREAD, logging_omissions
from slf_app.formats.blocks import read_blocks, whole_texts
from slf_app.formats.format import Edited
from slf_app.formats.rewriting import rewrite
from slf_app.formats.source import sources_of
from slf_app.model.rules.rule import Rule
from slf_app.options.reading import ReadOptions

WORD, PDF = ((Path(__file__).parent / f"letter.{each}").read_bytes() for each in ("docx", "pdf"))
NAMES = ["Wendeline Oakhurst", "Tobiah Quillfeather", "Renée Großkopf", "Vantongeren"]
FOUND = re.compile("|".join(NAMES).replace(" ", r"\s+") + r"\b")
TRACES = re.compile(r"(?i)wende|hurst|tobiah|quillf|kopf|tongeren|marrowby")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return Path(name)


def text_of(name, data):
    return next(read_blocks(saved(name, data))).texts[0]


def redacted(name, data, stand_in=lambda name: "[NAME]"):
    """The new file's bytes, and what was left out of it."""

    def change(blocks):
        for document in (each for block in blocks for each in block.documents):
            found = FOUND.finditer(document.text)
            yield Edited(document, [Edit(*each.span(), stand_in(each[0])) for each in found])

    with logging_omissions() as log:
        rewrite(saved(name, data), Path(f"new {name}"), ReadOptions(), change)
    unread = [f"{each.place}: {each.detail}" for each in log if each.kind == UNREAD]
    return Path(f"new {name}").read_bytes(), unread


def unpacked(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name).decode("latin-1") for name in archive.namelist()}


def word_file(body, **more):
    """The letter, with another body."""
    parts = {name: text.encode("latin-1") for name, text in unpacked(WORD).items()} | more
    start = parts["word/document.xml"].partition(b"<w:body>")[0]
    parts["word/document.xml"] = start + f"<w:body>{body}</w:body></w:document>".encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return packed.getvalue()


def run(text, tag="t"):
    return f"<w:r><w:{tag} xml:space='preserve'>{text}</w:{tag}></w:r>"


def pdf_file(*contents, rotation=0):
    """A page for each content stream, in which /F is Helvetica."""
    writer, name = pypdf.PdfWriter(), pypdf.generic.NameObject
    resources = b"<</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >>"
    for content in contents:
        page, stream = writer.add_blank_page(300, 200), pypdf.generic.ContentStream(None, None)
        page[name("/Resources")] = pypdf.generic.read_object(io.BytesIO(resources), None)
        stream.set_data(content.encode())
        page.replace_contents(stream)
        page.rotation = rotation
    writer.write(output := io.BytesIO())
    return output.getvalue()


def ink(data, box, page=0):
    """How many pixels are dark within the left, top, right and bottom of a page as it is shown."""
    with pypdfium2.PdfDocument(data) as document:
        picture = document[page].render().to_pil().convert("L")
    return sum(picture.crop(box).histogram()[:160])


def scan():
    Image.new("L", (40, 40)).save(output := io.BytesIO(), "pdf")
    return output.getvalue()


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


def test_a_word_file_is_read_as_it_is_seen():
    paragraphs = text_of("a.docx", WORD).split("\n\n")
    assert paragraphs[1].startswith("We saw Wendeline Oakhurst today with her son.")
    assert paragraphs[2] == "Nurse\tRenée Großkopf"
    assert paragraphs.count("Call Vantongeren first") == 1
    assert paragraphs[-4:] == [
        "Patient: Wendeline Oakhurst",
        "Dr Vantongeren, page 1",
        "Sister of Tobiah Quillfeather.",
        "Ask Renée Großkopf.",
    ]


def test_no_part_of_a_word_file_keeps_a_name():
    data, unread = redacted("a.docx", WORD)
    parts = unpacked(data)
    assert not TRACES.findall(str(parts))
    for name, text in parts.items():
        if name.endswith(".rels"):
            for link in etree.fromstring(text.encode("latin-1")):
                target = (Path(name).parents[1] / link.get("Target")).as_posix()
                assert link.get("TargetMode") or target in parts
    body = re.sub(r"<[^>]*>", "", parts["word/document.xml"])
    assert "We saw [NAME] today with [NAME] and her son." in body
    assert parts["word/document.xml"].count("<w:tc>") == 2
    assert " PAGE " in parts["word/footer1.xml"]
    [picture] = (text for name, text in parts.items() if "media" in name)
    assert Image.open(io.BytesIO(picture.encode("latin-1"))).size == (1, 1)
    assert 'a.docx: the picture "image1.png"' in unread


def test_a_mask_keeps_the_runs_of_a_word_file():
    body = f"<w:p>{run('To Van')}{run('tonge')}{run('ren.')}</w:p>"
    data, _ = redacted("a.docx", word_file(body), lambda name: "*" * len(name))
    texts = re.findall(r">([^<]+)</w:t>", unpacked(data)["word/document.xml"])
    assert texts == ["To ***", "*****", "***."]


def test_words_hidden_corners():
    begin, middle, end = (
        f"<w:r><w:fldChar w:fldCharType='{each}'/></w:r>" for each in ("begin", "separate", "end")
    )
    code = run(' HYPERLINK "https://example.org/', "instrText") + run('case/4711" ', "instrText")
    body = (
        f"<w:p>{begin}{code}{middle}{run('Vantongeren')}{end}</w:p>"
        f"<w:p>{run('Tobiah ')}<w:del>{run('Quillfeather', 'delText')}</w:del>"
        f"<w:ins>{run('Smith')}</w:ins><!-- Marrowby --></w:p>"
        "<w:p><w:r><w:pict><v:shape o:gfxdata='TWFycm93Ynk='>"
        "<v:textpath string='For Wendeline Oakhurst'/></v:shape></w:pict></w:r></w:p>"
    )
    data, _ = redacted("a.docx", word_file(body, **{"word/old.xml": b"<a>Marrowby</a>"}))
    everything = str(unpacked(data))
    assert not TRACES.findall(everything)
    assert "4711" not in everything and "TWFy" not in everything
    assert "For [NAME]" in everything and "Smith" in everything


def test_a_freehand_shape_in_a_word_file_is_left_out():
    points = "".join(f"<a:lnTo><a:pt x='4711' y='{y}'/></a:lnTo>" for y in range(20))
    shapes = f"<a:custGeom xmlns:a='urn:a'>{points}</a:custGeom><v:shape path='m{'4711,' * 40}e'/>"
    data, unread = redacted("a.docx", word_file(f"<w:p>{run('Signed')}{shapes}</w:p>"))
    assert "4711" not in str(unpacked(data)) and "a.docx: a drawing" in unread


def test_a_pdf_keeps_no_name_in_any_object():
    assert "We saw Wendeline Oakhurst 1 today" in text_of("a.pdf", PDF)
    data, unread = redacted("a.pdf", PDF)
    reader = pypdf.PdfReader(io.BytesIO(data))
    objects = [reader.get_object(number) for number in range(1, reader.trailer["/Size"])]
    text = " ".join(reader.pages[0].extract_text().split())
    assert not TRACES.findall(text + str(objects))
    assert "She is well" in text and text.count("[NAME]") == 10
    assert reader.metadata.title == "Letter for [NAME]"
    assert reader.outline[0].title == "About [NAME]"
    assert [each["/Contents"] for each in map(reader.get_object, reader.pages[0].annotations)] == [
        "Ask [NAME]."
    ]
    assert unread == ["a.pdf, page 1: a picture"]
    signature = (60, 220, 220, 244)
    assert ink(PDF, signature) > 100 and ink(data, signature) == 0


@pytest.mark.parametrize(
    ("matrix", "rotation", "name", "rest"),
    [
        ("1 0 0 1 20 100", 0, (62, 80, 200, 110), (15, 80, 55, 110)),
        ("0 1 -1 0 100 20", 90, (62, 80, 200, 110), (15, 80, 55, 110)),
        ("0 1 -1 0 100 20", 0, (80, 0, 110, 138), (80, 145, 110, 185)),
    ],
)
def test_a_hidden_word_is_not_in_the_picture_of_its_page(matrix, rotation, name, rest):
    before = pdf_file(f"BT /F 20 Tf {matrix} Tm (Ask Vantongeren) Tj ET", rotation=rotation)
    after, _ = redacted("a.pdf", before, lambda name: "")
    assert ink(before, name) > 100 and ink(after, name) == 0
    assert ink(after, rest) == pytest.approx(ink(before, rest), rel=0.4) and ink(after, rest)


def test_a_pdfs_hyphens_scans_and_handwriting():
    picture = "q 300 0 0 200 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q "
    lines = "BT /F 12 Tf 14 TL 20 150 Td (Ask Van-) Tj (tongeren or Smith-) ' (Jones) ' ET"
    scribble = " 20 20 m 40 60 l 50 20 l 70 60 l 60 20 l S 200 20 50 30 re S"
    before = pdf_file(lines + scribble, picture, f"{picture} 3 Tr {lines}")
    assert text_of("a.pdf", before) == "\n\n".join(["Ask Vantongeren or Smith-Jones"] * 2)
    after, unread = redacted("a.pdf", before)
    assert unread == [
        "a.pdf, page 1: a drawing",
        "a.pdf, page 2: a page with no text, such as a scan",
        "a.pdf, page 3: a picture",
    ]
    assert ink(after, (0, 130, 100, 200)) == 0 and ink(after, (190, 130, 300, 200)) > 0
    assert ink(after, (0, 0, 300, 200), page=1) == 0
    assert 0 < ink(after, (0, 0, 300, 200), page=2) < 2000  # the recognised text, but no scan


def test_what_a_pdf_draws_behind_the_text_layers_back():
    lines = (
        "BT /F 20 Tf 20 150 Td /Span <</ActualText (Vantongeren)>> BDC "
        "(Van) Tj 0 -50 Td (tongeren) Tj EMC ET /Pattern cs /P scn 0 0 300 50 re f"
    )
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf_file(lines)))
    tile = (
        b"<</P <</PatternType 1 /PaintType 1 /TilingType 1 /BBox [0 0 9 9] /XStep 9 /YStep 9 "
        b"/Resources <<>> /Length 12>>\nstream\n0 0 5 5 re f\nendstream\n>>"
    )
    patterns = pypdf.generic.read_object(io.BytesIO(tile), None)
    patterns[pypdf.generic.NameObject("/P")] = writer._add_object(patterns["/P"])
    writer.pages[0]["/Resources"][pypdf.generic.NameObject("/Pattern")] = patterns
    writer.write(before := io.BytesIO())
    after, unread = redacted("a.pdf", before.getvalue(), lambda name: "")
    assert ink(before.getvalue(), (0, 155, 300, 200)) > 1000 and ink(after, (0, 0, 300, 200)) == 0
    assert len(unread) == 2


@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_a_body_in_any_encoding(transfer, charset):
    message = EmailMessage()
    message["Subject"] = "Für Renée Großkopf"
    message.set_content("> Grüße an Renée\n> Großkopf.\n", charset=charset, cte=transfer)
    new = parsed(redacted("no suffix", message.as_bytes())[0])
    assert new["Subject"] == "Für [NAME]"
    assert new.get_content().splitlines() == ["> Grüße an [NAME]", "> ."]


def test_a_message_with_all_its_parts():
    message, inner = EmailMessage(), EmailMessage()
    message["From"] = "Renée Großkopf <rg@example.org>"
    message["To"] = "woakhurst@example.org, Desk <desk@example.org>"
    message["Received"] = "from marrowby.example.org"
    message.set_content(f"For Wendeline Oakhurst\n{'TWFycm93Ynkg' * 6}\nTWFycm93Ynkg\n")
    message.add_alternative("<p>For <b>Tobiah</b> Quillfeather</p>", subtype="html")
    for name, data in {"Oakhurst.docx": WORD, "a.pdf": PDF, "x.bin": b"Marrowby"}.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    message.add_attachment(PDF, "application", "pdf", filename="To Dr. Vantongeren")
    inner["Subject"] = "Vantongeren"
    inner.set_content("Ask Vantongeren", cte="base64")
    message.add_attachment(inner)

    data, unread = redacted("a.eml", message.as_bytes())
    new = parsed(data)
    assert not TRACES.findall(data.decode()) and b"TWFycm93" not in data
    assert new["From"] == '"[NAME]" <hidden@redacted.invalid>'
    assert new["To"].endswith("invalid>, Desk <desk@example.org>")
    assert "For <b>[NAME]</b>" in new.get_body(["html"]).get_content()
    word, pdf, note, _, forwarded = (
        each for each in new.iter_parts() if "alt" not in str(each["Content-Type"])
    )
    assert word.get_filename() == "[NAME].docx"
    assert not TRACES.findall(str(unpacked(word.get_content())))
    assert "[NAME]" in pypdf.PdfReader(io.BytesIO(pdf.get_content())).pages[0].extract_text()
    assert "left out" in note.get_content()
    assert forwarded.get_content().get_content().strip() == "Ask [NAME]"
    assert any(each.startswith('a.eml, the attachment "x.bin"') for each in unread)
    assert "a.eml: encoded data in the text" in unread


def test_headers_in_raw_bytes_or_an_unknown_encoding():
    headers = "From: Renée Großkopf <r@x.org>\nSubject: =?x-odd?q?Gro=DFkopf?=\n\nHello"
    data, unread = redacted("a.eml", headers.encode("cp1252"))
    assert parsed(data)["From"].startswith('"[NAME]"') and b"kopf" not in data
    assert unread == ["a.eml: the header Subject, whose encoding is unknown"]


def test_an_encoded_word_that_is_cut_short_is_not_passed_on():
    data, unread = redacted("a.eml", "Subject: =?utf-8?b?VmFudG9uZ2VyZW4\n\nHello")
    assert b"VmFu" not in data and len(unread) == 1


def test_a_note_that_starts_like_a_message_stays_a_note():
    note = "From: ward 3\nSubject: beds\n\nAll are taken.\n"
    assert text_of("a.txt", note) == note


PAGE = """<!DOCTYPE html><meta charset=windows-1252><title>Oakhurst</title>
<meta name=author content=Marrowby><script>who = "Marrowby"</script>
<style>/* Marrowby */ .Vantongeren, .wide {color: red} p::after {content: "Vantongeren"}</style>
<p class="wide Vantongeren" data-who="Renée Großkopf" onclick="f('Marrowby')">Dear <b>Wende</b>line
   Oak&#104;urst,<!-- Marrowby --><br>ask <a href="/case/4711">Van&shy;tongeren</a> <marrowby@x.org>
<table><tr><td><a href="/help">Help</a><td><a href="mailto:Tobiah%20Quillfeather@x.org">Mail</a>
</table><img src="data:image/png;base64,TWFycm93Ynk=" alt="Oakhurst"></html>Bye, Vantongeren"""


def test_a_web_page():
    before = PAGE.encode("cp1252")
    assert text_of("a.html", before) == (
        "Oakhurst\n\nDear Wendeline Oakhurst,\nask Vantongeren\n\nHelp\tMail\n\nBye, Vantongeren"
    )
    data, unread = redacted("a.html", before)
    page = data.decode()
    assert not TRACES.findall(page) and "4711" not in page and "TWFycm93" not in page
    for kept in ('charset="utf-8"', "Dear <b>[NAME]</b>", 'href="/help"', 'data-who="[NAME]"'):
        assert kept in page
    assert 'class="wide hidden1"' in page and ".hidden1, .wide {color: red}" in page
    assert unread == ["a.html: a picture"]


def test_a_written_file_can_be_searched_all_through():
    [text] = whole_texts(*sources_of(saved("a.docx", WORD)))
    assert "mailto:renee.grosskopf@example.org" in text


def locked():
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf_file("")))
    writer.encrypt("secret")
    writer.write(output := io.BytesIO())
    return output.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pdf", locked, "encrypted"),
        ("a.pdf", scan, "OCR"),
        ("a.pdf", lambda: PDF[:3000], "damaged"),
        ("a.pdf", lambda: pdf_file(*[""] * (limits.PDF_PAGES + 1)), "limit of 2,000 pages"),
        ("a.docx", lambda: WORD[:3000], "damaged"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        ("a.docx", lambda: word_file(" " * limits.RICH_MARKUP_BYTES), "bytes of markup"),
        ("a.eml", lambda: "Content-Type: multipart/encrypted; boundary=b\n\n--b--", "encrypted"),
        ("a.eml", lambda: "To: a@b.c\nContent-Transfer-Encoding: x-yenc\n\nabc", "encoding"),
        ("a.html", lambda: b"<meta charset=utf-8><p>Ren\xe9e", "--encoding"),
        ("a.html", lambda: "<div>" * 3000 + "Vantongeren", "nested"),
        ("inbox", lambda: "From a@b.c Mon Jan  1 10:00:00 2024\nTo: d@e.f\n\nabc", "mailbox"),
    ],
)
def test_what_cannot_be_read_is_refused(name, make, cause):
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        redacted(name, make())
    assert not Path(f"new {name}").exists()


def test_a_folder_on_the_command_line():
    rules = [Rule(label="NAME", effect="must", phrase=name) for name in NAMES]
    slf_app.Model(weak_model()._pipeline.with_rules(rules)).save("m.slf")
    for name, data in {"a.docx": WORD, "b.pdf": scan(), "c.pdf": PDF}.items():
        saved(f"in/{name}", data)
    assert "--skip-unreadable" in slf("tag", "m.slf", "in", "-o", "a.jsonl", fails=True).stderr

    said = slf("tag", "m.slf", "in", "-o", "a.jsonl", "--skip-unreadable").stderr
    records = list(map(json.loads, Path("a.jsonl").read_text("utf-8").splitlines()))
    assert [each["id"] for each in records] == ["a.docx", "c.pdf"]
    assert "b.pdf: this PDF has no text" in said and "c.pdf, page 1: a picture" in said

    said = slf("redact", "m.slf", "in", "-o", "out", "--skip-unreadable").stderr
    assert sorted(each.name for each in Path("out").iterdir()) == ["a.docx", "c.pdf"]
    assert not TRACES.findall(str(unpacked(Path("out/a.docx").read_bytes())))
    assert "b.pdf: this PDF has no text" in said and "authors' names" in said

    slf("redact", "m.slf", "in/c.pdf", "-o", "c.txt")
    assert "[NAME]" in Path("c.txt").read_text("utf-8")
    assert "single .docx" in slf("redact", "m.slf", "in/c.pdf", "-o", "c.docx", fails=True).stderr
