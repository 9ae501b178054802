"""The navigation table, in the order of the work."""

import streamlit as st

from slf_app.ui import shell


def main() -> None:
    shell.show(
        [
            st.Page(
                "pages/corpora.py", title="Corpora", icon=":material/library_books:", default=True
            ),
            st.Page("pages/annotate.py", title="Annotate", icon=":material/ink_highlighter:"),
            st.Page("pages/train.py", title="Train", icon=":material/play_circle:"),
            st.Page("pages/compare.py", title="Compare", icon=":material/monitoring:"),
            st.Page("pages/words.py", title="Words", icon=":material/match_word:"),
            st.Page("pages/clusters.py", title="Clusters", icon=":material/bubble_chart:"),
            st.Page("pages/models.py", title="Models", icon=":material/deployed_code:"),
        ]
    )


# With a plain script, a link to a page would run that page without this table.
app = st.App(main, lifespan=shell.lifespan, middleware=shell.middleware())
if shell.is_script_run():  # as in Streamlit's AppTest, which never serves the app
    main()
