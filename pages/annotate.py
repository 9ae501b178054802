from slf_app.ui import widgets
from slf_app.ui.annotate import projects, sections

widgets.heading("Annotate", "Label text, with a model that learns as you go.")
sections.show(projects.choose())
