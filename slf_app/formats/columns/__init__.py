"""Files of rows: a token a row, as in CoNLL, or a text a row, as in a spreadsheet."""
