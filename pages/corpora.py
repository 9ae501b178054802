from slf_app.ui import widgets
from slf_app.ui.corpora import adding, library, public

widgets.heading("Corpora", "Labelled data to learn from, and raw text to learn more from.")
sections = {"Your data": library.show, "Add data": adding.show, "Public corpora": public.show}
sections[widgets.section("corpora_section", list(sections))]()
