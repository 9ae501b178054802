"""Trading precision for recall, the model's card, and everything that can be taken away."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from slf_app import stored
from slf_app.documents.corpus import Corpus
from slf_app.documents.spans import EVERYWHERE
from slf_app.features.table_files import table_to_csv
from slf_app.model.card import Card
from slf_app.options.training import TrainOptions
from slf_app.tokens.cutting import fitted_to_spans
from slf_app.training.data import VALIDATION
from slf_app.ui import address, charts, exporting, state, widgets
from slf_app.ui.messages import plain
from slf_app.ui.words.search import with_tables
from slf_app.workspace.colours import nth_colour
from slf_app.workspace.runs.outputs import predictions_of, trade_off
from slf_app.workspace.runs.records import Run, TradeOff

USES = {
    "Python": """import slf_app

model = slf_app.load("{model}")
for span in model.tag("Your text"):
    print(span.text, span.label, span.confidence)

# or, in a terminal: slf tag {model} texts/ -o tagged.csv --to report""",
    "Container": """FROM python:3.12-slim
# Build the wheel first: pip wheel --no-deps ./tagger
COPY slf_tagger-*.whl {model} /app/
RUN pip install --no-cache-dir /app/*.whl && slf warm /app/{model}
USER nobody
CMD ["slf", "serve", "/app/{model}", "--host", "0.0.0.0"]""",
    "Dask": """import dask.dataframe as dd
import slf_app


def spans_in(part):
    return slf_app.load("{model}").tag_many(part["text"].dropna()).to_frame()


texts = dd.read_parquet("texts.parquet", index="id")
texts.map_partitions(spans_in).to_parquet("spans", write_index=False)""",
    "Spark": """import slf_app


def spans_in(parts):
    model = slf_app.load("{model}")
    for part in parts:
        yield model.tag_many(part.set_index("id")["text"].dropna()).to_frame()


columns = "document long, start long, end long, label string, text string, confidence double"
spark.read.parquet("texts.parquet").mapInPandas(spans_in, columns).write.parquet("spans")""",
}
"""The manual's page on serving has the last three too."""


@st.cache_resource(show_spinner="Scoring", max_entries=4, hash_funcs=state.BY_KEPT_ROUND)
def _trade_off_with_rules(run: Run) -> list[TradeOff]:
    biases = [each.outside_bias for each in run.facts.trade_off]
    return trade_off(state.model(run), state.gold_set(run, VALIDATION), biases)


def _trade_off(run: Run) -> Sequence[TradeOff]:
    if not (run.facts.trade_off and state.model(run).card.has_new_rules):
        return run.facts.trade_off
    if not run.is_scored_by_folds(VALIDATION):
        return _trade_off_with_rules(run)
    st.warning(
        "These figures are from before the rules were changed: they came from the folds' own "
        "models, which are gone. Keep the rules for training, and train again, to have new ones."
    )
    return run.facts.trade_off


def show_balance(run: Run) -> None:
    runs = state.workspace().runs
    curve = {each.outside_bias: each for each in _trade_off(run)}
    if not curve:
        st.info(
            "This needs a finished run that tags spans with a CRF or a network, and that had "
            "held-out data."
        )
        return
    key = f"outside bias {run.id}"
    address.hold(key, outside_bias := run.outside_bias or 0.0)
    st.select_slider(
        "From more recall to more precision",
        list(curve),
        format_func="{:+.2f}".format,
        key=key,
        on_change=lambda: runs.set_outside_bias(run.id, st.session_state[key]),
        help="This is added to each word's score for being outside any span.",
    )
    chart = charts.figure("More recall  ←  →  more precision", "Held-out score", 320)
    for number, (measure, column) in enumerate(
        zip(("precision", "recall", "f1"), st.columns(3), strict=True)
    ):
        scores = {each: 100 * getattr(point, measure) for each, point in curve.items()}
        column.metric(
            measure.capitalize(),
            f"{scores[outside_bias]:.1f}",
            f"{scores[outside_bias] - scores[0]:+.1f}" if outside_bias else None,
        )
        chart.add_scatter(
            x=list(scores),
            y=list(scores.values()),
            name=measure.capitalize(),
            line_color=nth_colour(number),
        )
    charts.show(
        chart.add_vline(outside_bias, line={"dash": "dot", "color": "grey"}), "precision and recall"
    )
    st.caption(
        "The setting is saved in the model: "
        "it holds on this page, and in the model, card and predictions that you download."
    )


def _is_changed(run: Run) -> bool:
    """Whether the model no longer tags as it did when the run stored its predictions."""
    return bool(run.outside_bias) or state.model(run).card.has_new_rules


@st.cache_resource(show_spinner=False, max_entries=2, hash_funcs=state.BY_KEPT_ROUND)
def _predicted(run: Run, split: str) -> Corpus:
    corpus = state.gold_set(run, split)
    is_changed = _is_changed(run)
    found = (
        predictions_of(state.model(run), corpus) if is_changed else state.predictions(run, split)
    )
    documents = (
        replace(document, spans=tuple(spans), annotated=EVERYWHERE)
        for document, spans in zip(corpus.documents, found, strict=True)
    )
    # Where gold spans shaped the tokens, a prediction may end inside one.
    return replace(
        corpus, documents=tuple(documents if corpus.tokenised else map(fitted_to_spans, documents))
    )


def _offer_predictions(run: Run) -> None:
    for split in run.facts.gold_sets:
        label = f"{split.capitalize()} predictions"
        if _is_changed(run) and run.is_scored_by_folds(split):
            hint = "The folds' own models made these. Undo your balance and rules to get them."
            st.button(label, disabled=True, help=hint)
        else:
            load = partial(_predicted, run, split)
            exporting.menu(load, run.facts.task, f"{run.name} {split}", label)


def _card(card: Card, run: Run) -> pd.DataFrame:
    specs = TrainOptions.specs()
    rows = [
        *(
            (
                f"{split.capitalize()} {run.measure}"
                + ", with the earlier rules"
                * (card.has_new_rules and run.is_scored_by_folds(split)),
                f"{100 * (each['f1'] or 0):.2f}",
            )
            for split, each in card.scores.items()
        ),
        *[("Balance of precision and recall", f"{card.caution:+.2f}")] * bool(card.caution),
        ("Labels", ", ".join(card.labels)),
        *(
            (name.capitalize(), f"{value:,}" if isinstance(value, int) else str(value))
            for name, value in card.data.items()
        ),
        ("Kept round", str(card.kept_round)),
        *((specs[name].title, specs[name].in_words(value)) for name, value in card.options.items()),
        ("SLF Workbench", card.workbench_version),
    ]
    return pd.DataFrame(rows, columns=["Model card", "Value"])


def _show_changes(card: Card) -> None:
    if not card.under_changes:
        return
    plain_f1 = next(iter(card.under_changes.values()))
    rows = [
        (name.capitalize(), f"{100 * f1:.1f}", f"{100 * (f1 - plain_f1):+.1f}" * bool(at))
        for at, (name, f1) in enumerate(card.under_changes.items())
    ]
    widgets.table(pd.DataFrame(rows, columns=["Held-out text", "F1", "Change"]), "changes")
    st.caption("A sample of the held-out text, written in other ways and tagged as trained.")


def show(run: Run) -> None:
    model, outputs = state.model(run), state.workspace().outputs
    left, right = st.columns(2, gap="large")
    with left:
        with st.container(horizontal=True):
            widgets.download(
                "Download the model",
                lambda: stored.to_bytes(model),
                run.name,
                ".slf",
                type="primary",
            )
            if (teacher := outputs.teacher_path(run.id)).exists():
                name = f"{run.name} teacher"
                widgets.download("Download the teacher", teacher.read_bytes, name, ".slf")
            if numbers := with_tables(run):
                number = run.kept if run.kept in numbers else numbers[-1]
                hint = f"Of round {number}. Add it on the Corpora page, and another run can use it."
                widgets.download(
                    "SLF table",
                    lambda: table_to_csv(
                        outputs.table(run.id, number).words, run.options.smoothing
                    ),
                    f"{run.name} table",
                    ".csv",
                    help=hint,
                )
            _offer_predictions(run)
        for warning in model.card.warnings.values():
            st.warning(plain(warning), icon=":material/visibility:")
        use = widgets.section("use", list(USES))
        lines = USES[use].format(model=widgets.file_name(run.name, ".slf"))
        st.code(lines, "docker" if use == "Container" else "python", wrap_lines=True)
    with right:
        _show_changes(model.card)
        widgets.table(_card(model.card, run), "card")
