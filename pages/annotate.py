from slf_app.ui import widgets
from slf_app.ui.annotate import page

widgets.heading("Annotate", "Label text, with a model that learns as you go.")
page.show()
