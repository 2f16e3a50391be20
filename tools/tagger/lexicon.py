"""Builds the lexicon from the dictionary and from how the labelled text uses each word."""

from array import array
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ssisexpr.terms._lexicon import Trait
from ssisexpr.terms._scanner import scan

from .corpus import PRONOUNS, QUANTIFIERS, Class, Sentence, Token
from .dictionary import Dictionary, Flag, stems

LONGEST_KEY = 47
SEEN = 3  # a word seen less often has no identity of its own
SECOND_CLASS_SHARE = 0.08
CERTAIN_SEEN, CERTAIN_SHARE = 10, 0.985
CAPITAL_RATES = (0.05, 0.30, 0.70, 0.95)
CLOSED_CLASSES = (Class.MODAL, Class.DETERMINER, Class.PRONOUN, Class.PREPOSITION, Class.OTHER)
ONLY_FLAG = {Class.NOUN: Flag.NOUN, Class.NOUNS: Flag.PLURAL, Class.ADJECTIVE: Flag.ADJECTIVE}
ONLY_FLAG |= {Class.VERB: Flag.VERB, Class.VERB_S: Flag.VERB_S, Class.NUMBER: Flag(0)}
_PREDICTED = range(Class.PUNCTUATION)
OPEN_FLAGS = ~(Flag.COMMON_WORD | Flag.NAME)

_SMALL_IN_TITLE = "a an and as at but by for from in nor of on or the to with"
SMALL_IN_TITLE = set(_SMALL_IN_TITLE.split())

# Plural in form, but the singular is another word or none.
_UNCHANGING = """
data media people series species news means clothes headquarters crossroads physics mathematics
economics politics ethics electronics analytics logistics genetics athletics diabetes measles
chassis corps thanks earnings scissors pants jeans trousers
"""
UNCHANGING = set(_UNCHANGING.split())
# The dictionary has most of these as nouns too, or as the plurals of WA, HA, doe and Go.
AUXILIARIES = {"be", "is", "are", "was", "were", "been", "has", "have", "does", "did", "goes"}


class Usage:
    """How the labelled text uses each key."""

    def __init__(self) -> None:
        self.classes: dict[str, Counter[int]] = defaultdict(Counter)
        self.inside: Counter[str] = Counter()  # away from the start of a sentence
        self.capitalised: Counter[str] = Counter()  # of those
        self.abbreviated: Counter[str] = Counter()  # before a period that ends no sentence

    def add(self, sentence: Sentence, tokens: list[Token]) -> None:
        words = [token for token in tokens if token.label != Class.PUNCTUATION]
        capitals = [sentence.text[word.start : word.start + 1].isupper() for word in words[1:]]
        if sum(capitals) < 0.7 * len(capitals):
            self.inside.update(word.key for word in words[1:])
            self.capitalised.update(w.key for w, c in zip(words[1:], capitals, strict=True) if c)
        for token, following in zip(tokens, [*tokens[1:], None], strict=True):
            if token.label != Class.UNSURE:
                self.classes[token.key][token.label] += 1
            if not following:
                break
            if token.label == Class.PUNCTUATION and following.key == token.key:
                self.classes[token.key * 2][token.label] += 1
            elif following.key == "." and words and following.start < words[-1].start:
                self.abbreviated[token.key] += sentence.text[following.start + 1] == ord(" ")

    def count(self, key: str, *classes: int) -> int:
        counts = self.classes.get(key, Counter())
        return sum(counts[kind] for kind in classes) if classes else counts.total()

    def by_class(self, key: str) -> list[int]:
        counts = self.classes.get(key, {})
        return [counts.get(kind, 0) for kind in _PREDICTED]

    def traits(self, key: str) -> int:
        total, traits = self.count(key), 0
        if total >= SEEN:
            (first, _), *others = self.classes[key].most_common(2)
            second = next((kind for kind, n in others if n >= SECOND_CLASS_SHARE * total), first)
            traits |= (1 + first + 32 * second) << Trait.SIGNATURE_SHIFT
            if self.abbreviated[key] >= max(SEEN, 0.4 * total):
                traits |= Trait.ABBREVIATION
        if self.inside[key] >= 2:
            step = 1 + bisect(CAPITAL_RATES, self.capitalised[key] / self.inside[key])
            traits |= step << Trait.CAPITAL_RATE_SHIFT
        if key in PRONOUNS or key in QUANTIFIERS:
            traits |= Trait.NEVER_IN_TERM
        if key in SMALL_IN_TITLE:
            traits |= Trait.SMALL_IN_TITLE
        return traits


class Parts(NamedTuple):
    keys: bytes
    traits: bytes
    singulars: bytes
    counts: bytes  # for training only: the uses of each word in each class that is predicted


def build_lexicon(dictionary: Dictionary, usage: Usage) -> Parts:
    listed = {
        word for word in dictionary.words() if [t[:2] for t in scan(word)] == [(word, "word")]
    }
    listed = {word for word in listed if not any(map(str.isdigit, word))}
    seen = {key for key in usage.classes if usage.count(key) >= SEEN}
    singular_of = {key: singular(key, key in listed, dictionary, usage) for key in listed | seen}
    known = {key for key in {*singular_of, *singular_of.values()} if key}
    # The words with an identity come first, so that the others do not change the features.
    keys = sorted(
        (key for key in known if len(key.encode()) <= LONGEST_KEY and key != "\n"),
        key=lambda key: (key not in seen, key),
    )
    numbers = {key: number for number, key in enumerate(keys, 1)}
    singulars = [numbers.get(singular_of.get(key, key) or "", 0) for key in keys]

    def traits(key: str) -> int:
        flags = dictionary.flags(key)
        changes = singular_of.get(key) not in (None, key)
        only_plural = changes and flags & Flag.PLURAL and not flags & (Flag.NOUN | Flag.NAME)
        flags |= Trait.CERTAIN if is_certain(key, flags, usage) else 0
        return flags | usage.traits(key) | (Trait.ONLY_PLURAL if only_plural else 0)

    return Parts(
        "".join(key + "\n" for key in keys).encode(),
        array("I", map(traits, keys)).tobytes(),
        array("I", singulars).tobytes(),
        array("I", (n for key in keys for n in usage.by_class(key))).tobytes(),
    )


def is_certain(key: str, flags: int, usage: Usage) -> bool:
    """Whether context cannot change what the word means for a term, nor much for its neighbours."""
    total = usage.count(key)
    if total < CERTAIN_SEEN:
        return False
    commonest = usage.classes[key].most_common(1)[0][0]
    if commonest in CLOSED_CLASSES:
        alike: Sequence[int] = CLOSED_CLASSES
    elif flags & OPEN_FLAGS.value == ONLY_FLAG.get(commonest) or key in AUXILIARIES:
        # The text is mostly manuals, where "file" is no verb, so the dictionary must agree.
        as_name = {Class.NOUN: Class.NAME, Class.NOUNS: Class.NAMES}
        alike = list({commonest, as_name.get(commonest, commonest)})
    else:
        return False
    return usage.count(key, *alike) >= CERTAIN_SHARE * total


def singular(word: str, is_listed: bool, dictionary: Dictionary, usage: Usage) -> str | None:
    """The singular of `word`, the word itself if it is no plural, or None to leave it to a rule."""
    nouns = dictionary.lemmas["noun"]
    as_plural = usage.count(word, Class.NOUNS, Class.NAMES)
    as_singular = usage.count(word, Class.NOUN, Class.NAME)
    if "0" in word:
        return None
    if (
        word in UNCHANGING | AUXILIARIES
        or usage.count(word, *CLOSED_CLASSES) > usage.count(word) / 2
    ):
        return word

    def commonness(candidate: str) -> int:
        return dictionary.use_count(candidate, "noun") + usage.count(candidate, Class.NOUN)

    irregular = dictionary.irregular["noun"].get(word, [])
    regular = stems(word, "s") + stems(word, "men")
    if word.endswith("a") and commonness(word[:-1] + "um") >= SEEN and as_plural > as_singular:
        irregular = [*irregular, word[:-1] + "um"]  # WordNet leaves out bacteria
    # The labels miss plurals such as oxen and clams, of which the singular is the commoner.
    is_overlooked = False
    if word.endswith(("i", "en")):
        is_overlooked = any(commonness(base) > as_singular for base in irregular)
    elif usage.count(word, Class.NOUN) > as_plural > 0 and not dictionary.use_count(word, "noun"):
        is_overlooked = any(dictionary.use_count(stem, "noun") > 1 for stem in regular)
    if word in nouns and not is_overlooked:
        # It is a noun in its own right, as are gas, Adams and windows. Use decides.
        is_common = word in dictionary.common_words
        if usage.count(word, Class.NOUN) > as_plural or word in irregular:
            return word
        if not as_plural and (not is_common or word.endswith(("ics", "us", "is", "men"))):
            return word

    candidates = irregular + regular
    if word in dictionary.common_words:  # a common word is not the plural of a name
        candidates = irregular + [s for s in regular if dictionary.is_common_singular(s, word)]
    elif is_listed and not irregular and not as_plural:  # nor a name of a common word: Reeves
        candidates = [stem for stem in regular if stem in dictionary.names and stem in nouns]
    if not is_listed and as_plural <= as_singular:
        return word if as_singular else None
    for pool in (nouns, dictionary.spelled):
        if found := [candidate for candidate in candidates if candidate in pool]:
            return max(found, key=commonness)
    used = [stem for stem in regular if commonness(stem) > as_singular + as_plural / 4]
    if as_plural > as_singular and used:
        return max(used, key=commonness)
    # The spelling list has plurals, such as bots, that are newer than WordNet.
    is_new = dictionary.flags(word) == Flag.COMMON_WORD and regular
    return None if is_new or not is_listed else word
