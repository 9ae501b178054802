import streamlit as st

from slf_app.ui import state, widgets
from slf_app.ui.train import form, queue

widgets.heading("Train", "Runs go on in the background, even if you close this tab.")
if not state.workspace().corpora.all("labelled"):
    widgets.dead_end(
        "Training needs labelled sentences. Add some, or annotate raw text.",
        "corpora",
        "Go to Corpora",
    )
left, right = st.columns([6, 5], gap="large")
with left:
    form.show()
with right:
    queue.show()
