from slf_app.ui import widgets
from slf_app.ui.words import lists, search, word

widgets.heading("Words", "How each word was labelled: the tagger's self-learned features.")
run, number = search.choose_table()
sections = {"Word": word.show, "Lists worth reading": lists.show}
sections[widgets.section("words_section", list(sections))](run, number)
