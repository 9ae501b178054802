"""Which parts of the page someone gets. Those for teams appear with the second annotator."""

from collections.abc import Callable

from slf_app.ui import widgets
from slf_app.ui.annotate import (
    adjudication,
    agreement,
    labelling,
    labels,
    members,
    phrases,
    progress,
    review,
)
from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.answers import OWNER

Sections = dict[str, Callable[[Annotations], None]]

_ALONE: Sections = {
    "Label": labelling.show,
    "Mark a phrase": phrases.show,
    "Review": review.show,
    "Progress": progress.show,
    "Labels": labels.show,
}
_OF_AN_ANNOTATOR: Sections = {
    "Label": labelling.show,
    "Mark a phrase": phrases.show,
    "Your answers": review.show_own,
}
_OF_A_TEAMS_OWNER: Sections = {
    **_OF_AN_ANNOTATOR,
    "Agreement": agreement.show,
    "Adjudicate": adjudication.show,
    **_ALONE,
    "Team": members.show,
}


def show(annotations: Annotations) -> None:
    if annotations.annotator != OWNER:
        sections = _OF_AN_ANNOTATOR
    else:
        sections = _OF_A_TEAMS_OWNER if team.is_team(annotations) else _ALONE
    sections[widgets.section("annotate_section", list(sections))](annotations)
