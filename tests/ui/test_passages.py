"""Spans that nest, overlap or end inside a word, as a real browser draws them."""

from making import ROOT
from serving import browser_page

from slf_app.documents.corpus import spaced_sentence
from slf_app.documents.spans import CharacterSpan
from slf_app.ui.components import passages

TEXT = "Before. 🙂 Bank of New York Times sold EURUSD <b> then"
SPANS = {"ORG": "Bank of New York", "LOC": "New York", "PAPER": "York Times", "EUR": "EUR"}
DRAW = """(line) => {
  window.clicks = [];
  document.body.append(drawPieces(line, {}, (...click) => clicks.push(click)));
}"""


def test_each_span_marks_just_its_own_characters_and_a_click_names_it():
    spans = [CharacterSpan(at := TEXT.index(s), at + len(s), name) for name, s in SPANS.items()]
    spans.append(CharacterSpan(0, 9, "CROSSING"))
    sentence = spaced_sentence(TEXT.split()[1:], 8)
    drawn = passages._drawn(passages.Line(TEXT, sentence, spans))
    scripts = (ROOT / f"slf_app/ui/components/{name}.js" for name in ("spans", "passages"))
    source = "".join(each.read_text("utf-8") for each in scripts).split("export default")[0]
    with browser_page() as page:
        page.add_script_tag(content=source)
        page.evaluate(DRAW, drawn)
        assert page.locator("mark").all_text_contents() == [
            "🙂CROSSING",
            "Bank of New YorkLOCORG",
            "New YorkLOC",
            "York",
            " TimesPAPER",
            "EUREUR",
        ]
        assert page.locator(".sentence").text_content().endswith(" sold EUREURUSD <b> then")
        for text in ("New", "ORG", "USD"):
            page.get_by_text(text, exact=True).click()
        clicked = [
            (sentence.tokens[token], span and drawn["spans"][span]["label"])
            for token, span in page.evaluate("clicks")
        ]
    assert clicked == [("New", "LOC"), ("Bank", "ORG"), ("EURUSD", None)]
