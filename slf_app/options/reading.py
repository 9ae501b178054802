"""How to read a file, where its content does not say."""

from slf_app.options.base import OptionSet, option


class ReadOptions(OptionSet):
    format: str | None = option(
        None, "Format", "The file's format. By default it is recognised from the content."
    )
    encoding: str | None = option(
        None,
        "Encoding",
        "UTF-8, UTF-16 and Windows-1252 (Latin-1) are recognised. Name any other, such as cp1251.",
    )
    token_column: str | None = option(
        None, "Token column", "The column of the words, by name or by number from 1."
    )
    tag_column: str | None = option(
        None, "Tag column", "The column of the tags to learn, by name or by number from 1."
    )
    attribute_columns: tuple[str, ...] = option(
        (), "Attribute columns", "Further columns for the tagger to read, such as parts of speech."
    )
    text_column: str | None = option(
        None, "Text column", "In a table or JSON, the column or key that holds whole texts."
    )
    id_column: str | None = option(
        None, "Id column", "In a table or JSON, the column or key that identifies each text."
    )
    skip_unreadable: bool = option(
        False,
        "Skip unreadable files",
        "In a folder or zip of text, go on past a file that cannot be read, such as a scan or an "
        "encrypted file. Each is left out and named.",
    )
    layer: str | None = option(
        None, "Layer", "Where a file has several layers of spans, the one to read."
    )
    nested: bool = option(
        False,
        "All layers",
        "Read every layer of spans, such as several tag columns, and keep the spans that nest or "
        "overlap.",
    )
    annotator: str | None = option(
        None, "Annotator", "Where an export has the work of several people, read only this one's."
    )
    offsets: tuple[str, ...] = option(
        (),
        "Offsets",
        "What the spans' offsets count. By default it is read off their texts and edges.",
        choices={
            "characters": "Characters",
            "utf-16": "An emoji as two",
            "crlf": "CR LF as one",
            "bom": "The byte-order mark",
            "utf-8": "Bytes",
            "inclusive": "The last character as the end",
        },
    )
    tag_names: tuple[str, ...] = option(
        (), "Tag names", "For integer tags, their names from 0 up: O,B-PER,I-PER."
    )
    task: str | None = option(
        None,
        "Task",
        "What the tags stand for. By default it is read off the tags.",
        choices={"spans": "Spans, such as names", "tokens": "One tag a token"},
    )
    relabel: tuple[str, ...] = option(
        (), "Relabel", "OLD=NEW renames a label or merges it into another; OLD= drops it."
    )

    def for_raw_text(self, text_column: str | None) -> "ReadOptions":
        """Those of a labelled file's options that hold for the raw text given with it."""
        return ReadOptions.checked(
            encoding=self.encoding, skip_unreadable=self.skip_unreadable, text_column=text_column
        )


AS_FOUND = ReadOptions()
