from slf_app.ui.annotate import page

page.show()
