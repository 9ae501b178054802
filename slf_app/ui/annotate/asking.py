"""A labeller as the source of suggestions: choosing it, and how it is getting on."""

import streamlit as st

from slf_app.asking.endpoint import host_of
from slf_app.options.labeller import LabellerOptions
from slf_app.ui import actions, forms, labeller, state
from slf_app.ui.messages import announce, counted, plain, without_flags
from slf_app.ui.team import visitor
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.look_ahead import AHEAD, LookAhead, options_of


@st.cache_resource(show_spinner=False, max_entries=3, hash_funcs={LabellerOptions: repr})
def _look_ahead(corpus_id: int, options: LabellerOptions) -> LookAhead:
    return LookAhead(state.workspace(), corpus_id, options)


def look_ahead(annotations: Annotations) -> LookAhead | None:
    project = annotations.project()
    is_in_use = project.suggester == "labeller" and project.labeller
    return _look_ahead(annotations.corpus_id, options_of(project)) if is_in_use else None


def standing(annotations: Annotations) -> str:
    """Markdown for under the editor. Nothing, if suggestions come from elsewhere."""
    if not (ahead := look_ahead(annotations)):
        return ""
    if ahead.trouble:
        cause = plain(visitor.told(without_flags(ahead.trouble)))
        return f" · :red[The labeller has stopped, until it is chosen again.] {cause}"
    failed = ahead.asker.usage.failures.total() if ahead.asker else 0
    return (
        " · suggestions come from the labeller"
        + f", which gave no answer for {counted(failed, 'sentence')}" * bool(failed)
        + " · :material/progress_activity: asking" * ahead.is_working
    )


def title(options: LabellerOptions) -> str:
    where = f"sending text to {host_of(options.url)}" if options.url else "on this computer"
    return f"The labeller {options.labeller}, {where}"


def _use(annotations: Annotations, options: LabellerOptions) -> None:
    annotations.update_project(labeller=options, suggester="labeller")


def choose(annotations: Annotations) -> None:
    project, prefix = annotations.project(), f"labeller {annotations.corpus_id}"
    if project.task != "spans":
        return
    saved = (project.labeller or LabellerOptions()).model_dump()
    for key, value in forms.widget_values(prefix, labeller.SPECS, saved).items():
        st.session_state.setdefault(key, value)
    st.write(
        f"**Or ask a labeller**, such as a language model. It stays {AHEAD} sentences ahead of "
        "you, and knows each label by its guideline."
    )
    labeller.fields(prefix, ["relabel", "timeout"])
    values = forms.current(prefix, labeller.SPECS)
    if not values["labeller"]:
        return
    options = LabellerOptions.checked(**values)
    may_send = labeller.may_send(options.url, "The sentences that come up", prefix)
    use = (_use, annotations, options)
    if actions.once("Use this labeller", *use, about=annotations.corpus_id, disabled=not may_send):
        if ahead := look_ahead(annotations):
            ahead.trouble = ""
        announce("The labeller's suggestions appear as they come.")
        st.rerun()
