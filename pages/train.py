import streamlit as st

from slf_app.ui import state, widgets
from slf_app.ui.train import form, queue

widgets.heading("Train", "Runs go on in the background, even if you close this tab.")
if not any(each.kind in ("labelled", "raw") for each in state.workspace().corpora.all()):
    widgets.dead_end(
        "Training needs labelled sentences, or raw text for another model to label.",
        "corpora",
        "Go to Corpora",
    )
left, right = st.columns([6, 5], gap="large")
with left:
    form.show()
with right:
    queue.show()
