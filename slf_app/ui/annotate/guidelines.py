"""A team's guidelines, beside the editor."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from slf_app.ui.messages import plain
from slf_app.workspace.annotating.annotations import Annotations


@contextmanager
def beside(annotations: Annotations) -> Iterator[None]:
    """What is drawn within takes the full width if there are none."""
    project = annotations.project()
    labels = [each for each in project.labels if each.guideline]
    if not (project.guidelines or labels):
        yield
        return
    main, side = st.columns([3, 1])
    with side, st.container(height=460):
        st.markdown("**Guidelines**")
        if project.guidelines:
            st.text(project.guidelines)
        for label in labels:
            with st.container(gap=None):
                st.markdown(f"**{plain(label.name)}**")
                st.text(label.guideline)
    with main:
        yield
