from slf_app.ui import deleting, state, widgets
from slf_app.ui.compare import additions, curves, errors, run_table, student, verdict

AT_A_GLANCE = 12

widgets.heading("Compare", "Is it better, why, and what should be fixed?")
runs = {run.id: run for run in state.workspace().runs.all()}
if not runs:
    deleting.list_deleted("runs")
    widgets.dead_end("There are no runs to compare yet.", "train", "Train a tagger")
names = {run.id: run.title for run in runs.values()}
latest = list(runs)[-AT_A_GLANCE:] if len(runs) > AT_A_GLANCE else []
chosen = widgets.choose_many(
    "Runs", names, "compared", latest, placeholder="All runs", label_visibility="collapsed"
)
compared = [runs[each] for each in chosen or runs]
sections = {
    "Curves": curves.show,
    "Runs": run_table.show,
    "Verdict": verdict.show,
    "Errors": errors.show,
    "Examples added": additions.show,
}
if any(run.options.labeller for run in runs.values()):
    sections["Labeller"] = student.show
section = widgets.section("compare_section", list(sections))
run_table.show_caveats(compared)
sections[section](compared)
if any(run.is_active for run in compared):
    widgets.follow_runs(compared)
