"""Word files, PDFs, e-mail and web pages: text with a layout, which is given back."""
