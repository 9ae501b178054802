from slf_app.ui import widgets
from slf_app.ui.annotate import labelling, labels, phrases, progress, projects, review

widgets.heading("Annotate", "Label text, with a model that learns as you go.")
annotations = projects.choose()
sections = {
    "Label": labelling.show,
    "Mark a phrase": phrases.show,
    "Review": review.show,
    "Progress": progress.show,
    "Labels": labels.show,
}
sections[widgets.section("annotate_section", list(sections))](annotations)
