"""The editor's model is a run's."""

from clinic import fresh_notes
from labelling import start_project

import slf_app
from slf_app.training.jobs import quick_model
from slf_app.workspace.annotating import learning, projects
from slf_app.workspace.annotating.assistant import Assistant


def test_the_editor_suggests_what_a_run_on_the_same_notes_tags(workspace):
    notes = fresh_notes(14)
    [corpus_id] = workspace.corpora.add({"notes": slf_app.read(notes)._content})
    projects.open_for_editing(workspace, corpus_id)
    annotations = workspace.annotations(corpus_id).settled()
    items = annotations.with_status("accepted")
    taught = learning.corpus_of(annotations, [each for each in items if each.stored.document < 4])
    model = quick_model(taught, Assistant(workspace, corpus_id).raw_text)
    shown = [each for each in items if each.stored.document >= 4][::3]

    run = slf_app.train(notes[:4], folds=0, quiet=True)
    tagged = [run.tag(text) for text, _ in notes]
    expected = [
        [
            (span.start, span.end, span.label)
            for span in tagged[item.stored.document]
            if span.start < item.sentence.end and item.sentence.start < span.end
        ]
        for item in shown
    ]
    found = learning.found_by(model, annotations, shown)
    assert sum(map(len, expected)) > 20
    assert [[span[:3] for span in spans] for spans in found] == expected


def test_the_learning_curve_ends_with_the_assistants_model(workspace):
    notes = fresh_notes(8)
    [corpus_id] = workspace.corpora.add({"notes": slf_app.read(notes)._content})
    projects.open_for_editing(workspace, corpus_id)
    assistant = Assistant(workspace, corpus_id)
    assistant._learn(0)
    curve = workspace.annotations(corpus_id).learning_curve()
    assert curve[-1].learned_from == assistant.advice.sentences
    assert curve[0].f1 < curve[-1].f1 > 0.7


def test_new_sentences_with_doubtful_names_are_ranked_first(workspace, model):
    texts = ["It was late and it was cold."] * 5 + ["Quuxil Zorbex met Yarrowin at Blix."]
    annotations = start_project(workspace, *texts)
    ranking = Assistant(workspace, annotations.corpus_id)._rank(model, False, [], 0)
    assert annotations.items(ranking[:1])[0].sentence.tokens[0] == "Quuxil"
