"""What a session may do in a project. The page and every event of the editor ask here."""

from slf_app.ui import state
from slf_app.ui.team import visitor
from slf_app.workspace import team_address
from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.answers import OWNER

REFUSAL = "You are not an annotator of this corpus."


def signed_in() -> int:
    return visitor.current().annotator


def shares_the_browser() -> bool:
    """Whether annotators take turns at the owner's browser, and say there who they are."""
    return team_address.current() is None


def allows(corpus_id: int, annotator: int, settles: bool = False) -> bool:
    """Whether this session may answer in that annotator's name. Only the owner gives rulings."""
    if annotator != signed_in() and not shares_the_browser():
        return False
    if annotator == OWNER:
        return True
    return not settles and corpus_id in team.projects_of(state.workspace().database, annotator)
