"""Musts for what no small corpus teaches. Check digits are not asked for: a number with a slip in
it is as private as the right one."""

from slf_app.model.rules.rule import Search

_LETTER = r"\pL\pN\pM"
_HOST = rf"(?:[{_LETTER}][{_LETTER}-]*\.)+"
_PATH = r"""(?:[^\s<>"()\[\]]|\([^\s()]*\))*(?:[^\s<>"()\[\].,;:!?'’”»。、]|\([^\s()]*\))"""
_NUMBER_START = r"(?:^|[^\d.,]|(?:^|\D)[.,])"

_EMAIL = rf"[{_LETTER}_][{_LETTER}_.%+'&=-]*@{_HOST}\pL[{_LETTER}-]*[{_LETTER}]"
_URL = (
    rf"(?i)(?:(?:https?|s?ftp)://|\bwww\.){_PATH}"
    rf"|{_HOST}(?:[a-z]{{2,12}}/{_PATH}|(?-i:com|org|net|edu|gov|info)\b)"
)
_IBAN = (
    r"\b[A-Za-z]{2}\d{2}(?:[A-Za-z]{0,4}\d{4}[A-Z\d]{7,26}"
    r"|[\s-](?:[A-Za-z]{4}|[A-Z\d]{4})(?:[\s-](?:\d[A-Z\d]{3}|[A-Z]\d{3}|[A-Z]{2,3}\d{1,2})){1,6}"
    r"(?:[\s-](?:\d[A-Z\d]{0,2}|[A-Z]\d[A-Z\d]?))?)\b"
)
_CARD = (
    rf"{_NUMBER_START}(?P<span>[2-6]\d{{3}}(?:(?:[\s-]\d{{4}}){{3}}(?:[ -]\d{{3}})?"
    r"|[\s-]\d{6}[\s-]\d{4,5}|\d{9,15}))\b"
)
_PHONES = (
    r"(?:\+ ?\d{1,3}|\(\+\d{1,3}\))(?:[ .-]?\(\d{1,4}\))?(?:[ ./-]?\d){6,13}",
    r"\(\d{2,5}\) ?\d{3,5}[ .-]?\d{3,4}",
    r"(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}",
    r"0[1-9](?:[ .-]\d\d){4}",
    r"0\d{2,4}(?:[ /-]| / )\d(?:[ -]?\d){5,9}",
    r"0\d \d{3,4} \d{4}|0\d{8,11}",
    r"[6-9]\d\d(?:[ -]\d{3}[ -]?\d{3}|(?:[ .-]\d\d){3})|[6-9]\d \d{3} \d\d \d\d",
)
_PHONE = rf"{_NUMBER_START}(?P<span>{'|'.join(_PHONES)})\b"
_NAMED_PHONE = (
    r"(?i)\b(?:t[eé]l(?:[eé](?:fono?|phone))?|phone|mobile?|cell|call|fax)\b[.: ]{1,3}"
    r"(?P<span>\d(?:[ ./-]?\d){6,13})\b"
)

COMMON_RULES = tuple(
    Search(label=label, effect="must", pattern=pattern)
    for label, pattern in [
        ("EMAIL", _EMAIL),
        ("URL", _URL),
        ("IBAN", _IBAN),
        ("CARD", _CARD),
        ("PHONE", _PHONE),
        ("PHONE", _NAMED_PHONE),
    ]
)
