"""The methods and learners that there are. One entry here adds one."""

from slf_app.options.bootstrapping import CoTrainingOptions, SelfTrainingOptions, TwoStageOptions
from slf_app.options.methods import ActiveLearningOptions, RecommendedOptions, SlfOptions
from slf_app.options.tagger import CrfOptions, CrfsuiteOptions, NetworkOptions
from slf_app.options.traits import Learner, Method
from slf_app.options.transformer import TransformerOptions

METHODS = {
    "recommended": Method(
        "Recommended: vectors and SLF",
        "slf_app.methods.recommended:run",
        RecommendedOptions,
        defaults={"l2": 0.4},
        marks_ends=True,
        starts_from_labels=True,
    ),
    "supervised": Method(
        "Supervised: labels only",
        "slf_app.methods.supervised:run",
        reads_raw_text=False,
        starts_from_labels=True,
    ),
    "slf": Method(
        "Self-learned features (Qi et al.)",
        "slf_app.methods.slf:run",
        SlfOptions,
        starts_from_labels=True,
    ),
    "self-training": Method(
        "Self-training: phrases vote",
        "slf_app.methods.self_training:run",
        SelfTrainingOptions,
        starts_from_labels=True,
        adds_examples=True,
    ),
    "co-training": Method(
        "Co-training of spelling and usage",
        "slf_app.methods.co_training:run",
        CoTrainingOptions,
        starts_from_labels=True,
        adds_examples=True,
    ),
    "two-stage": Method(
        "Find, then classify (Kozareva et al.)",
        "slf_app.methods.two_stage:run",
        TwoStageOptions,
        taggers={
            "two-stage": "slf_app.learners.instances.two_stage:TwoStageTagger",
            "find and classify": "slf_app.learners.instances.logistic:LogisticTagger",
        },
        uses_learner=False,
        adds_examples=True,
        reads_triggers=True,
    ),
    "active-learning": Method(
        "Active learning, simulated",
        "slf_app.methods.active_learning:run",
        ActiveLearningOptions,
        marks_ends=True,
    ),
}
LEARNERS = {
    "crf": Learner(
        "CRF",
        "slf_app.learners.crf:fit",
        CrfOptions,
        taggers={"linear": "slf_app.learners.linear:LinearTagger"},
        reads_partial_labels=True,
    ),
    "crfsuite": Learner("CRFsuite", "slf_app.learners.crfsuite:fit", CrfsuiteOptions),
    "window-net": Learner(
        "Window network",
        "slf_app.learners.window_net:fit",
        NetworkOptions,
        taggers={"network": "slf_app.learners.network:NetworkTagger"},
    ),
    "transformer": Learner(
        "Transformer, fine-tuned",
        "slf_app.learners.crf:fit",
        TransformerOptions,
        taggers={"transformer": "slf_app.learners.transformer.tagger:TransformerTagger"},
        sequel="slf_app.methods.fine_tuned:run",
        reserves=("pretrained",),
    ),
}
