from slf_app.ui import widgets
from slf_app.ui.words import lists, search, word

widgets.heading(
    "Words", "How the tagger labelled each word of the raw text: its self-learned features."
)
run, number = search.choose_table()
sections = {"Word": word.show, "Lists worth reading": lists.show}
sections[widgets.section("words_section", list(sections))](run, number)
