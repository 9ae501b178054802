"""Word lists and names, as people save them."""

import pytest
from making import save

from slf_app.errors import InputError
from slf_app.formats.alterations import logging_omissions
from slf_app.formats.word_lists import read_word_lists

ROWS = "Talolo Rosaven,NAME\nOslo,PLACE\nAda Quill,NAME\nLima,PLACE\n"
LISTS = {"NAME": ["Talolo Rosaven", "Ada Quill"], "PLACE": ["Oslo", "Lima"]}
HEADS = [
    *["", "name,entity\n", "name,entity_type\n", "entity,label\n", "Entity,Type\n"],
    *["Names,Categories\n", "Nom,Étiquette\n", "name,sort\n", "thing,label\n"],
    *["My names\n\n", "My names,\n,\n", "Seeds, May\nname,label\n", "sep=,\n", "sep=,\nname,tag\n"],
]


def lists_of(tmp_path, content, name="n1.csv"):
    with logging_omissions() as log:
        return read_word_lists(save(tmp_path / name, content)), [each.detail for each in log]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.txt", "\t")])
@pytest.mark.parametrize("head", HEADS)
def test_whatever_stands_above_the_names_is_no_name(tmp_path, head, name, separator):
    assert lists_of(tmp_path, (head + ROWS).replace(",", separator), name)[0] == LISTS


def test_columns_are_known_by_what_they_hold(tmp_path):
    rows = [line.split(",") for line in ROWS.splitlines()]
    swapped = "".join(f"{label},{name}\n" for name, label in rows)
    numbered = "".join(f"{at},{name},{label}\n" for at, (name, label) in enumerate(rows))
    for content in (swapped, numbered, ",name,label\n" + numbered):
        assert lists_of(tmp_path, content)[0] == LISTS
    assert lists_of(tmp_path, ROWS, "names.txt")[0] == LISTS
    assert lists_of(tmp_path, "Ada,NAME\nOslo,PLACE\n")[0] == {"NAME": ["Ada"], "PLACE": ["Oslo"]}


def test_a_comma_in_a_plain_list_is_part_of_its_entry(tmp_path):
    assert lists_of(tmp_path, "Ek, Ada\nQuill, Bo\n", "p.txt")[0] == {"p": ["Ek, Ada", "Quill, Bo"]}
    assert lists_of(tmp_path, "Oslo\nLima\nAda, Ohio\n")[0] == {"n1": ["Oslo", "Lima", "Ada, Ohio"]}


def test_what_is_not_read_is_said(tmp_path):
    lists, said = lists_of(tmp_path, "Towns\n\nname,size\nOslo,7\nLima,9\n")
    assert (lists, said) == ({"n1": ["Oslo", "Lima"]}, ['the column "size"', 'the title "Towns"'])
    assert lists_of(tmp_path, ROWS + "Bo,\n") == (LISTS, ['"Bo", which has no label'])


def test_a_row_with_a_stray_separator_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 5: it has more cells"):
        lists_of(tmp_path, ROWS + "Ada, Ohio,PLACE\n")
