"""The methods and learners that there are. One line here adds one."""

from typing import NamedTuple


class Entry(NamedTuple):
    title: str
    target: str
    """The function, as module:name. It is imported only when it is used."""

    @property
    def short_title(self) -> str:
        return self.title.partition(":")[0].partition(" (")[0]


METHODS = {
    "recommended": Entry("Recommended: vectors and SLF", "slf_app.methods.recommended:run"),
    "supervised": Entry("Supervised: labels only", "slf_app.methods.supervised:run"),
    "slf": Entry("Self-learned features (Qi et al.)", "slf_app.methods.slf:run"),
    "self-training": Entry("Self-training on whole sentences", "slf_app.methods.self_training:run"),
    "co-training": Entry("Co-training of spelling and context", "slf_app.methods.co_training:run"),
    "two-stage": Entry("Find, then classify (Kozareva et al.)", "slf_app.methods.two_stage:run"),
    "active-learning": Entry("Active learning, simulated", "slf_app.methods.active_learning:run"),
}
LEARNERS = {
    "crf": Entry("CRF", "slf_app.learners.crf:fit"),
    "crfsuite": Entry("CRFsuite", "slf_app.learners.crfsuite:fit"),
    "window-net": Entry("Window network", "slf_app.learners.window_net:fit"),
}
