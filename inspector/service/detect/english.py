"""Closed classes of English words, and stemming."""

import re
from functools import lru_cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def table(text: str) -> dict[str, str]:
    """From `a b c, d e`: a, b and c stand for a; d and e for d."""
    return {word: group[0] for group in map(str.split, text.split(",")) for word in group}


BE = words("am is are was were be been being")
HAVE = words("has have had having")
DO = words("do does did")
ARTICLES = words("a an the")
PRONOUNS = words("she he they her his him their them its it herself himself themselves")
FILLERS = words("currently presently really also actually now still that which who both indeed there")
# A weak link comes and goes with the phrasing. A strong one is part of what is said.
WEAK_LINKS = words("of to for with in on at by as about and from into per while when during")
STRONG_LINKS = words("before after without than until since against over under near or but because if unless")
MONTHS = words("january february march april may june july august september october november december")
WEEKDAYS = words("monday tuesday wednesday thursday friday saturday sunday")

_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_CARDINALS += " seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
NUMBERS = {
    **{word: str(number) for number, word in enumerate(_CARDINALS.split())},
    **{word: str(number * 10) for number, word in enumerate(_TENS.split(), 2)},
    **{word: f"{number}th" for number, word in enumerate(_ORDINALS.split(), 1)},
}

IRREGULAR = table("""
    eat ate eaten, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven, fall fell fallen,
    feel felt, fight fought, find found, fly flew flown, forget forgot forgotten, get got gotten, give gave given,
    go went gone, grow grew grown, hear heard, hold held, keep kept, know knew known, lead led, learn learnt,
    leave left, lend lent, lose lost, make made, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen,
    sell sold, send sent, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood,
    steal stole stolen, swim swam swum, take took taken, teach taught, tell told, think thought, throw threw thrown,
    wake woke woken, wear wore worn, win won, write wrote written, become became, bite bit bitten, tear tore torn
""")

SPELLINGS = table("""
    named called, gray grey, program programme, mom mum, ok okay, percent %, $ dollar dollars usd, € euro euros eur,
    £ gbp, km kilometer kilometers kilometre kilometres, kg kilogram kilograms kilo kilos, minutes min mins,
    cm centimeter centimeters centimetre centimetres, mg milligram milligrams, hours hr hrs, dr doctor, tv television,
    every each, january jan, february feb, august aug, september sept sep, october oct, november nov, december dec,
    license licence, catalog catalogue, jewelry jewellery, child children, person people, approximately approx
""")
_BRITISH = re.compile(r"(?<=\w{3})our(?=(?:s|ed|ing|ite|ites|hood|ful)?$)|(?<=\w{3}[iy])s(?=e[sdr]?$|ing$|ation)")
_SHORT = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")  # a final e makes another word of these: hat, not, plan
_ENDING = re.compile(r"(?:(?<=\w\w)(?:ing|(?<!e)ed)s?|(?<=\w[^su])s)$")


def is_past(word: str) -> bool:
    """Whether a word in lower case looks like a past tense or a past participle."""
    return IRREGULAR.get(word, word) != word or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def american(word: str) -> str:
    word = _BRITISH.sub(lambda found: "z" if found[0] == "s" else "or", word)
    return re.sub(r"(?<=\w\w[tb])re(?=s?$)", "er", word)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """The same for the inflections and spellings of a word in lower case."""
    if not word.isalpha():
        return word
    base = american(IRREGULAR.get(word, word))
    root = _ENDING.sub("", base)
    if base not in (root, f"{root}s") and _SHORT.fullmatch(root):
        root += "e"
    elif len(root) > 2 and not _SHORT.fullmatch(root[:-1]):
        root = root.removesuffix("e")
    if len(root) > 2 and root[-1] == root[-2]:
        root = root[:-1]
    return root[:-1] + "i" if root.endswith("y") else root


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))
