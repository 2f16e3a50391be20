"""The rules for words, boundaries, markup and lookup, stated plainly. The fast code must agree."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import regex

from ssisexpr.terms._scanner import key_of

LETTER, LETTERISH = r"\p{L}", r"[\p{L}\p{M}]"
OPENER, INSIDE = r"[\p{L}\p{N}]", r"[\p{L}\p{N}\p{M}]"
BLANK = r"[\p{Zs}\t\r\n]"
EDGE = r"[\p{Zs}\t\r\n\0]"
ACRONYM = rf"(?:{LETTER}\.)+{LETTER}(?!{INSIDE})\.?"
RUN = rf"(?:[DLOdlo]['’](?=(?:{LETTER}\p{{M}}*){{3}}))?{OPENER}{INSIDE}*"
PART = rf"(?:{ACRONYM}|{RUN})"

TOKEN = regex.compile(
    rf"""
    (?P<gap> {BLANK}*+ )
    (?:
        (?: (?<= ^ | {EDGE} ) [-_] (?= {LETTER} ) )?                 # a dangling connector
        (?P<word> {PART} (?: (?: (?<= {LETTERISH} \.? ) [-_] | [-_] (?= {LETTER} ) ) {PART} )* )
        (?P<ending> (?: ['’] {LETTER} {LETTERISH}* )+ )?
        (?: (?<= {LETTERISH} ) [-_] (?= {EDGE} ) )?                  # a dangling connector
      | (?P<mark> . )
    )
    """,
    regex.VERBOSE | regex.DOTALL,
)

IN_NAME = r"[-+._A-Za-z0-9\u00c0-\u027f]"
NAME_END = rf"[-+._]*+ (?! {IN_NAME} )"  # nothing more of the name follows but closing signs
IN_PATH = r"(?! \]\( | (?i-f: &nbsp; ) ) [!#-;=?-_a-{}~\x7f\p{L}\p{N}\p{M}]"
PATH = rf"(?: (?: {IN_PATH} )* (?<! [.,;:!?')\]*] ) )?"
MAIL = rf"{IN_NAME}++ @ {IN_NAME}+ \. [A-Za-z]{{2,}} (?= {NAME_END} )"
ADDRESS = rf"""
    (?P<before> {IN_NAME}*? ) [+A-Za-z0-9]* [A-Za-z0-9] :// {PATH}
  | (?i-f: mailto: ) (?= [A-Za-z0-9] ) {PATH}
  | {MAIL}
  | (?: (?= [Ww]{{3}} \. [A-Za-z0-9] ) {IN_NAME}+ (?<! [-+._] )
      | {IN_NAME}+ \. (?i-f: com | org | edu | gov ) (?: \. [A-Za-z]{{2}} )?
    ) (?= {NAME_END} ) (?: (?= [/:?\#] ) {PATH} )?
  | {IN_NAME}++ (?<= [A-Za-z] ) ' (?= [A-Za-z] ) {MAIL}
"""
ATTRIBUTES = r"""
    (?= [ \t\r\n>] | /> )
    (?: =" [^"<\0]* " | =' [^'<\0]* ' | =(?!["']) | (?! \n\r?\n ) [^<>=\0] )*+
"""
MARKUP = regex.compile(
    rf"""
    (?P<name> {ADDRESS}
      | (?<! [A-Za-z0-9] ) (?P<ticks> ``?+ ) (?!`) [^\n]*? (?<!`) (?P=ticks) (?!`) )
  | (?P<seam> <!-- .*? --> )
  | (?P<break> `{{3,}}+ .*? `{{3,}} | (?<! [^\n] ) ~~~ (?!~) .*? \n ~~~ (?!~) )
  | < (?P<sign> [/!?]? ) (?P<tag> [A-Za-z] [-:A-Za-z0-9]*+ ) (?P<attributes> {ATTRIBUTES} ) >
  | & (?P<entity> [\#A-Za-z] [A-Za-z0-9]+ ) ;
  | (?P<before> \] ) (?P<seam> \( (?: [^\0-\ ()\]] | \( [^\0-\ ()\]]* \) )*+
                                  (?: \ " [^\0-\x1f\]"]* " )? \) )
  | {IN_NAME}+ | `+ | .
    """,
    regex.VERBOSE | regex.DOTALL,
)
FILLERS = {"name": "\x1a", "seam": "\x1f", "break": "\n\n"}
INLINE_TAGS = {"a", "b", "code", "em", "font", "i", "kbd", "span", "strong", "sub", "sup", "u"}
APOSTROPHES = {"apos", "rsquo", "#39", "#039", "#x27", "#8217", "#x2019"}


def clean(text):
    """`text` with a boundary in place of each piece of markup."""
    kept, at = [], 0
    while match := MARKUP.match(text, at):
        at, filler = match.end(), next((FILLERS[k] for k in FILLERS if match[k]), match[0])
        if match["entity"]:
            filler = "'" if match["entity"].lower() in APOSTROPHES else FILLERS["seam"]
        elif match["tag"]:
            tag, attributes = match["tag"].lower(), match["attributes"]
            filler = FILLERS["seam" if tag in INLINE_TAGS else "break"]
            words = regex.findall(r"[ \t\r\n][^ \t\r\n/]", attributes)
            if len(words) > 1 and "=" not in attributes and match["sign"] in ("", "/"):
                at, filler = match.start() + 1, "<"  # prose, as in "if a<b and c>d"
            elif tag in ("script", "style") and not match["sign"]:
                closing = regex.search(f"(?ai)</{tag}>", text, pos=at)
                at = closing.end() if closing else at
        kept += [match["before"] or "", filler]
    return "".join(kept)


class Token(NamedTuple):
    text: str
    kind: str
    spaced: bool


def scan(text):
    tokens = []
    for match in TOKEN.finditer(regex.sub(r"\p{Cs}", "\ufffd", text) + "\0"):
        spaced = bool(match["gap"])
        if len(regex.findall(r"\r\n|\r|\n", match["gap"])) > 1:
            tokens.append(Token("\n", "mark", False))
        if match["mark"]:
            tokens.append(Token(match["mark"], "mark", spaced))
        else:
            tokens.append(Token(match["word"].replace(".", ""), "word", spaced))
        if match["ending"]:
            tokens.append(Token(match["ending"], "ending", False))
    return tokens[:-1]


def tokenize(text):
    return [token.text for token in scan(text) if token.kind == "word"]


def look_up(terms, texts, singular, case_sensitive, overlap):
    """[row, term, frequency] by trying every term at every token. `singular` maps a word."""

    def read(text):
        return [t._replace(text=key_of(t.text, not case_sensitive)) for t in scan(text)]

    def fit(term, tokens, at):
        """How well a term fits at a token, 0 being best, or None."""
        found = tokens[at : at + len(term)]
        spacing = [
            [now.spaced or before.kind == now.kind == "word" for before, now in pairwise(t)]
            for t in (term, found)
        ]
        if len(found) < len(term) or spacing[0] != spacing[1]:
            return None
        written = [token.text for token in found]
        readings = [written]
        if at == 0 or tokens[at - 1].kind != "word":
            readings.append([written[0][0].lower() + written[0][1:], *written[1:]])
        readings += [[*words[:-1], singular(words[-1])] for words in readings]
        wanted = [token.text for token in term]
        return readings.index(wanted) if wanted in readings else None

    reference = [(read(term), term) for term in terms]
    result = []
    for row, text in enumerate(texts):
        tokens, at, counts = read(text or ""), 0, Counter()
        while at < len(tokens):
            best = {}
            for tokens_of_term, term in reference:
                rank, length = fit(tokens_of_term, tokens, at), len(tokens_of_term)
                if rank is not None and (length not in best or rank < best[length][0]):
                    best[length] = rank, term
            lengths = sorted(best, reverse=overlap == "longest")
            counts.update(best[length][1] for length in lengths[: None if overlap == "all" else 1])
            at += lengths[0] if lengths and overlap != "all" else 1
        order = sorted(counts, key=lambda term: (key_of(term), terms.index(term)))
        result += [[row, term, counts[term]] for term in order]
    return result
