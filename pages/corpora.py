from slf_app.ui import widgets
from slf_app.ui.corpora import adding, library

widgets.heading("Corpora", "Labelled data to learn from, and raw text to learn more from.")
sections = {
    "Your data": library.show,
    "Add data": adding.show,
    "Public corpora": adding.show_public,
}
sections[widgets.section("corpora_section", list(sections))]()
