from slf_app.ui import state, widgets
from slf_app.ui.models import auditing, export, files, redacting, ruling, trying

widgets.heading("Models", "Try a tagger, see why it decides as it does, and take it away.")
runs = [run for run in state.workspace().runs.all() if run.kept is not None]
if not runs:
    widgets.dead_end("There is no model yet. Each run makes one.", "train", "Train a tagger")
run = widgets.choose_run(runs)
sections = {
    "Try it": trying.show,
    "Tag a file": files.show,
    "Redact": redacting.show,
    "Rules": ruling.show,
    "Precision or recall": export.show_balance,
    "Audit": auditing.show,
    "Download": export.show,
}
sections[widgets.section("models_section", list(sections))](run)
