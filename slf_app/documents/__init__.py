"""Documents, spans and corpora, as people see them."""
