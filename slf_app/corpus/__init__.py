"""Text and labels: documents, tag schemes, the tokeniser, stored raw text and file formats."""
