import re

from making import slf

from slf_app.options.training import TrainOptions


def flags(text):
    return set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text))


def test_train_shows_a_few_options_and_all_of_them_by_group():
    short, whole = slf("train", "--help").stdout, slf("train", "--help-all").stdout
    assert {"--unlabeled", "--help-all", "--help"} <= flags(short) and len(flags(short)) < 18
    assert {spec.flag for spec in TrainOptions.specs().values()} <= flags(whole)
    assert "--seed" in flags(whole.split("\nData:")[1].split("\n\n")[0])
    assert "--slf-kinds" in flags(whole.split("With --method slf:")[1].split("\n\n")[0])
