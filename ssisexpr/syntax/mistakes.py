"""Every kind of compile error and warning, with SSIS's code for it."""

from collections.abc import Iterable
from enum import Enum

from ..errors import Diagnostic, Edit, Span, clip
from ..limits import MAX_MENDED_CHARACTERS

_LEADS_IN = ("write", " with", " by", " is")


class Finding(Enum):
    """A kind of diagnostic: SSIS's HRESULT, if it has one, and when it is reported."""

    def __init__(self, ssis_code: int | None, summary: str) -> None:
        self.usual_code = ssis_code
        self.summary = summary

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")

    def at(
        self,
        span: Span,
        message: str,
        hint: str | None = None,
        edit: Edit | str | None = None,
        *,
        label: str | None = None,
        ssis_code: int | None = None,
        retype: tuple[str, str] | None = None,
    ) -> Diagnostic:
        """This finding at `span`. An `edit` given as text replaces that span, and ends the hint."""
        if isinstance(edit, str):
            edit = Edit(span, edit)
        if edit and len(edit.text) > MAX_MENDED_CHARACTERS:
            hint = edit = None  # rewrites that repeat an operand would grow with each level
        if edit and edit.text.strip():
            joint = " " if hint and hint.endswith(_LEADS_IN) else ": "
            hint = f"{hint}{joint}{clip(edit.text.strip(), 120)}"
        return Diagnostic(
            self.code,
            message,
            span,
            hint,
            label,
            severity="warning" if isinstance(self, Caution) else "error",
            ssis_code=ssis_code or self.usual_code,
            edit=edit,
            retype=retype,
        )


class Mistake(Finding):
    """A kind of compile error."""

    TOO_LONG = None, "The expression exceeds the limit on length"
    TOO_DEEP = None, "The expression exceeds the limit on nesting"
    EMPTY = 0xC004709A, "The expression is empty"
    SYNTAX = 0xC0047099, "A value or an operator is missing or out of place"
    UNCLOSED = 0xC00470A7, "A quote, bracket or parenthesis is not closed"
    STRAY_CHARACTER = 0xC0047096, "A character has no meaning in the language"
    COMMENT = 0xC0047099, "There is a comment, which the language does not allow"
    PLACEHOLDER = 0xC00470E6, "A placeholder from SSIS's editor was left in"
    SINGLE_EQUALS = 0xC00470D7, "`=` is used in place of `==`"
    ASSIGNMENT = 0xC00470D7, "An assignment is used where a value is needed"
    QUOTES = 0xC00470D6, "Text has single or curly quotes, or a doubled quote inside it"
    FOREIGN_OPERATOR = 0xC0047099, "An operator is from another language, like `<>` or `AND`"
    FOREIGN_SYNTAX = 0xC0047099, "SQL syntax is used, like `IS NULL`, `CASE`, `CAST` or `IN`"
    BAD_ESCAPE = 0xC00470B8, "A backslash starts an unknown escape, as in a Windows path"
    BAD_HEX_ESCAPE = 0xC00470B7, "`\\x` lacks its four digits, or text contains U+0000"
    BAD_NUMBER = 0xC0047096, "A number is malformed"
    LITERAL_OVERFLOW = 0xC004707C, "A number is too large for its type"
    NAME_SYNTAX = 0xC0047096, "A column or variable lacks its brackets or has stray spaces"
    BARE_NULL = 0xC0047099, "`NULL` has no type"
    UNKNOWN_COLUMN = 0xC00470A2, "No column has this name"
    UNKNOWN_LINEAGE_ID = 0xC00470A3, "No column has this lineage ID"
    AMBIGUOUS_COLUMN = 0xC00470DB, "Several components supply a column with this name"
    COLUMN_TYPE = 0xC00470BE, "SSIS has no type for the column"
    UNKNOWN_VARIABLE = 0xC00470A6, "No variable has this name"
    AMBIGUOUS_VARIABLE = 0xC00470DD, "Several namespaces have a variable with this name"
    VARIABLE_TYPE = 0xC00470D0, "Expressions cannot read a variable of this type"
    UNKNOWN_FUNCTION = 0xC004708A, "The function is misspelled or is from another language"
    ARGUMENT_COUNT = 0xC00470FB, "A function has too few or too many arguments"
    ARGUMENT_TYPE = 0xC0047089, "An argument has the wrong type"
    DATE_PART = 0xC004708F, "The date part is unknown, unquoted or read from a column"
    OPERAND_TYPES = 0xC0047080, "An operator does not take these types"
    CONDITION_TYPE = 0xC004709E, "A condition is not `DT_BOOL`"
    BRANCH_TYPES = 0xC004709F, "The branches of `? :` have no common type"
    STR_OPERAND = 0xC00470EC, "`NULL(DT_STR, ...)` is used as an operand"
    DIVIDE_BY_ZERO = 0xC004707B, "A divisor is a constant zero"
    UNKNOWN_TYPE = 0xC00470BE, "A cast names an unknown type"
    TYPE_PARAMETERS = 0xC0047099, "A length, precision, scale or code page is missing or wrong"
    ILLEGAL_CAST = 0xC0047095, "SSIS has no cast between these two types"
    RESULT_TYPE = 0xC004709D, "The result cannot be converted to the type of its column"
    UNKNOWN_LOCALE = None, "A cast depends on a locale that is not known"


class Caution(Finding):
    """A kind of warning."""

    NULL_CONDITION = 0xC020902B, "A split's condition can be NULL, which fails the row"
    NULL_COMPARISON = None, "A value is compared with `NULL(...)`, which always gives NULL"
    ALWAYS_TRUNCATES = 0x802070CC, "A cast is too short for every value"
    MAY_TRUNCATE = 0x800470D8, "A cast is too short for some values"
    RESULT_TOO_LONG = 0x800470D8, "The result can be longer than its column"
    INTEGER_DIVISION = None, "`/` drops a fraction where a whole number is not needed"
    NEVER_HOLDS = None, "A comparison or a search can never succeed"
    ESCAPED_PATH = None, "A Windows path contains an escape such as `\\t` or `\\n`"


def edited(source: str, findings: Iterable[Diagnostic], within: Span | None = None) -> str:
    """The text of `source`, or of a span of it, with the edits that `findings` propose.

    An edit has those inside it already made, so of two that overlap the outer one is taken.
    """
    position, end = within or (0, len(source))
    pieces = []
    # Of two edits of one span, the later was made knowing the earlier.
    edits = [found.edit for found in findings if found.edit][::-1]
    for span, text in sorted(edits, key=lambda edit: (edit.span.start, -edit.span.end)):
        if position <= span.start and span.end <= end:
            pieces += [source[position : span.start], text]
            position = span.end
    return "".join([*pieces, source[position:end]])
