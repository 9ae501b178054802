"""Redacting a text or a whole file: the options, the fields, and a summary of the result."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import pandas as pd
import streamlit as st
from pydantic import TypeAdapter

from slf_app.documents.corpus import Document
from slf_app.formats.alterations import logging_omissions, omissions_in_words
from slf_app.formats.blocks import blocks_to_tag, text_fields
from slf_app.formats.objects.paths import FieldChoice, leaves
from slf_app.formats.source import COMPRESSED_SUFFIXES
from slf_app.model.held_out import COVERAGES
from slf_app.model.redaction.records import RecordRedactor, redact_files
from slf_app.model.redaction.redactor import Redactor, curve_rows
from slf_app.model.redaction.report import RedactionReport
from slf_app.options.redaction import RedactOptions
from slf_app.raw.shards import RawFile, digest
from slf_app.ui import charts, state, widgets
from slf_app.ui.messages import counted, explained, plain, warn, warn_with_lines
from slf_app.ui.models import checking, results, samples
from slf_app.ui.models.checking import Decided, Reviewed
from slf_app.workspace.runs.records import Run

_SPECS = RedactOptions.specs()
_PART_CHARS = 300_000
_VALUE_CHARS = 50  # what any value counts for beside its length, so that a part has a few thousand
_REPORT = TypeAdapter(RedactionReport)


def _options(labels: Sequence[str]) -> RedactOptions:
    style, coverage, keep, key = (_SPECS[name] for name in ("style", "coverage", "keep", "key"))
    shares = {0.0: coverage.unset} | {each: f"{100 * each:g}% of true spans" for each in COVERAGES}
    with st.container(horizontal=True):
        chosen = {
            "style": widgets.choose(style.title, style.choices, "redact style", help=style.help),
            "coverage": widgets.choose(coverage.title, shares, "coverage", help=coverage.help)
            or None,
            "keep": widgets.choose_many(keep.title, widgets.as_names(labels), "kept labels"),
        }
        if key.matters(chosen):
            secret = st.text_input(
                key.title, type="password", help=key.help, key="redact key", **widgets.KEPT
            )
            chosen["key"] = secret or None
        allow = _SPECS["allow"]
        words = st.text_input(
            allow.title, placeholder="With commas", help=allow.help, key="allowed", **widgets.KEPT
        )
        chosen["allow"] = allow.from_python(words)
    common = _SPECS["common_rules"]
    chosen["common_rules"] = st.checkbox(
        common.title, help=common.help, key="common rules", **widgets.KEPT
    )
    return RedactOptions.checked(**chosen)


def _curve(redactor: Redactor) -> None:
    curve = redactor.curve()
    points = {each.probability: each for each in reversed(curve)}.values()
    shares = [100 * each.hidden / max(each.spans, 1) for each in points]
    chart = charts.figure("Words hidden, %", "Held-out spans wholly hidden, %", 280)
    chart.add_scatter(
        x=[100 * each.share_of_words for each in points],
        y=shares,
        error_y={
            "array": [100 * each.high - share for each, share in zip(points, shares, strict=True)],
            "arrayminus": [
                share - 100 * each.low for each, share in zip(points, shares, strict=True)
            ],
        },
        text=[f"  {100 * each.coverage:g}%" for each in points],
        mode="lines+markers+text",
        textposition="bottom right",
        cliponaxis=False,
        hovertemplate="%{y:.2f}% of spans, %{x:.1f}% of words<extra></extra>",
    )
    if redactor.threshold:
        chart.add_vline(
            100 * redactor.threshold.share_of_words, line={"dash": "dot", "color": "grey"}
        )
    with st.expander("What each coverage costs"):
        charts.show(chart.update_xaxes(rangemode="tozero"), "coverage")
        widgets.table(pd.DataFrame(curve_rows(curve)).rename(columns=str.capitalize), "coverages")


@st.cache_data(show_spinner="Looking for fields", max_entries=8)
def _text_fields(_file: RawFile, identity: str) -> dict[str, bool]:
    with logging_omissions():
        return text_fields(_file.path, _file.options, FieldChoice(everything=True))


def _ask_fields(file: RawFile) -> FieldChoice | None:
    fields, key = _text_fields(file, file.identity()), f"fields {file.identity()}"
    paths = [path for path, is_text in fields.items() if is_text]
    everything = st.session_state.get("all fields", False)
    if fields:
        names = widgets.as_names(list(fields))
        paths = widgets.choose_many("Fields to redact", names, key, paths, disabled=everything)
    st.checkbox("Every string of each record", key="all fields", **widgets.KEPT)
    return FieldChoice.of(() if everything else paths, everything)


def _in_parts(file: RawFile, chosen: FieldChoice | None) -> Iterator[tuple[int, Document]]:
    """Each record, with the number of the part of the file in which it is checked."""
    part, size = 0, 0
    for block in blocks_to_tag(file.path, file.options, chosen):
        for document in block.documents:
            if size >= _PART_CHARS:
                part, size = part + 1, 0
            yield part, document
            values = (each for _, each in leaves(document.fields) if isinstance(each, str))
            size += sum(_VALUE_CHARS + len(each) for each in (document.text, *values))


@st.cache_resource(show_spinner="Reading", max_entries=4)
def _part(
    _redactor: Redactor, _file: RawFile, _chosen: FieldChoice | None, part: int, identity: str
) -> tuple[Reviewed, range, bool, str | None]:
    """With the numbers of its records, whether more follow, and the redactor's notice."""
    first, documents, has_more = 0, list[Document](), False
    for number, document in _in_parts(_file, _chosen):
        if has_more := number > part:
            break
        first += number < part
        documents += [document] * (number == part)
    run, kinds = RecordRedactor(_redactor, _chosen), groupby(documents, lambda d: d.cut is None)
    markings = [marking for _, alike in kinds for marking in run.mark(list(alike))]
    records = range(first, first + len(markings))
    return Reviewed.of(_redactor, markings, first), records, has_more, _redactor.notice()


def _decisions(identity: str) -> Decided:
    """They are of characters, so they hold when the options or the model change."""
    return st.session_state.setdefault(f"decisions {identity}", {})


def _check_by_eye(run: Run, redactor: Redactor, file: RawFile, chosen: FieldChoice | None) -> None:
    key = digest(file.identity(), chosen)
    part = st.session_state.get(f"{key} part", 0)
    identity = digest(key, state.model_identity(run), redactor.options)
    reviewed, records, has_more, notice = _part(redactor, file, chosen, part, identity)
    warn(notice)
    if part or has_more:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"Checking documents {records.start + 1:,} to {records.stop:,}.", width="content"
            )
            for label, to, can in (("Earlier", part - 1, part > 0), ("Later", part + 1, has_more)):
                turn = partial(st.session_state.update, {f"{key} part": to})
                st.button(f"{label} documents", f"{label} {to}", disabled=not can, on_click=turn)
    checking.show(redactor, reviewed, _decisions(file.identity()), f"{key} {part}")


def _warn_of(report: RedactionReport) -> None:
    for line in report.unread_in_words():
        st.warning(plain(f"{line} Add it to the fields to redact."), icon=":material/warning:")
    if report.left:
        lines = [each.in_words() for each in report.left]
        if unlisted := report.left_count - len(lines):
            lines.append(f"and {unlisted:,} more")
        warning = f"Hidden in one place, but still there in another: {report.left_count:,}."
        warn_with_lines(warning, lines)


def _summary(report: RedactionReport) -> None:
    records = f", with {counted(report.records, 'record')}" * (report.records > report.files)
    st.markdown(plain(f"{counted(report.files, 'file')}{records}. {report.hidden_in_words()}"))
    _warn_of(report)
    if omissions := list(omissions_in_words(report.omissions)):
        warn_with_lines("Some of it was left out.", omissions)
    for line in report.fields_in_words():
        st.caption(plain(line))
    if report.hidden and not (report.left or omissions):
        st.caption("Nothing was left out, and nothing that was hidden was found elsewhere.")


def _whole_file(run: Run, redactor: Redactor, file: RawFile, chosen: FieldChoice | None) -> None:
    decisions = _decisions(file.identity())
    hint = "Give no result if hidden text is left anywhere, or if any text was not read."
    strict = st.checkbox("Strict", help=hint, key="strict", **widgets.KEPT)

    def write(target: Path) -> str:
        report = redact_files(
            redactor, file.path, target, file.options, chosen, strict=strict, decisions=decisions
        )
        return _REPORT.dump_json(report).decode()

    suffix = ".zip" if file.path.is_dir() else _suffix_of(file.path)
    name = widgets.file_name(f"{file.path.name.removesuffix(suffix)} redacted", suffix)
    inputs = (file.identity(), redactor.options, chosen, strict, decisions)
    if result := results.offer(run, "Redact all of it", write, inputs, name):
        _summary(_REPORT.validate_json(result.notes))


def _suffix_of(path: Path) -> str:
    """With that of a compressor."""
    count = 2 if path.suffix.lower() in COMPRESSED_SUFFIXES else 1
    return "".join(path.suffixes[-count:]) or ".txt"


def _typed_text(redactor: Redactor, text: str) -> None:
    decisions = _decisions(key := digest(text))
    run = RecordRedactor(redactor, None, decisions)
    [marking] = run.mark([Document("Your text", text)])
    warn(redactor.notice())
    checking.show(redactor, Reviewed.of(redactor, [marking], 0), decisions, key)
    run.edit(marking)
    _warn_of(run.report)


def show(run: Run) -> None:
    model = state.model(run)
    with explained():
        redactor = Redactor(model, _options(model.labels))
        st.caption(plain(redactor.estimate() or "No model finds everything."))
        for warning in redactor.warnings():
            warn(warning)
        if model.held_out:
            _curve(redactor)
        source = samples.choose(run, "redact", samples.TYPED, samples.ANOTHER)
        if isinstance(source, str):
            _typed_text(redactor, source)
        elif isinstance(source, RawFile):
            chosen = _ask_fields(source)
            _check_by_eye(run, redactor, source, chosen)
            _whole_file(run, redactor, source, chosen)
