from slf_app.ui import widgets
from slf_app.ui.clusters import word_map
from slf_app.ui.words import search

widgets.heading("Clusters", "Words that were labelled alike lie close together.")
word_map.show(*search.choose_table())
