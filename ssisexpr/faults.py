"""Why a row can fail, with SSIS's code for each cause."""

from enum import Enum


class Fault(Enum):
    """A reason why a row can fail. Those that the C core detects are also in csrc/faults.def.

    `ssis_code` is the HRESULT in SSIS's error message. `row_code` is the related code that SSIS
    puts in the ErrorCode column of a redirected row, whose message takes no arguments.
    """

    DIVIDE_BY_ZERO = 0xC004707B, 0xC0049030, "the divisor is zero"
    NUMERIC_OVERFLOW = 0xC004707D, 0xC0049032, "the result has too many digits for {type}"
    OPERATOR_OVERFLOW = 0xC004707E, 0xC0049033, "the result is outside the range of {type}"
    NEGATION_OVERFLOW = 0xC00470E5, 0xC004904D, "the negated value is outside the range of {type}"
    FUNCTION_OVERFLOW = 0xC004707F, 0xC0049034, "the function's result does not fit {type}"
    SUBSTRING_LENGTH = 0xC004708B, 0xC0049040, "the length for SUBSTRING is negative"
    SUBSTRING_START = 0xC004708C, 0xC0049041, "the start for SUBSTRING is below 1"
    NEGATIVE_LENGTH = 0xC00470E7, 0xC0049088, "the number of characters is negative"
    NEGATIVE_COUNT = 0xC00470E8, 0xC0049089, "the count for REPLICATE is negative"
    BAD_OCCURRENCE = 0xC00470EE, 0xC00490D5, "the occurrence is below 1"
    NO_DELIMITERS = 0xC00470C5, 0xC0049067, "the list of delimiters is empty"
    NEGATIVE_PLACES = 0xC00470C5, 0xC0049067, "the number of places for ROUND is negative"
    SQRT_DOMAIN = 0xC00470DF, 0xC0049067, "SQRT needs a number that is not negative"
    LN_DOMAIN = 0xC00470E0, 0xC0049067, "LN needs a number above zero"
    LOG_DOMAIN = 0xC00470E1, 0xC0049067, "LOG needs a number above zero"
    POWER_DOMAIN = 0xC00470E2, 0xC0049067, "POWER has no result for these numbers"
    CAST_OVERFLOW = 0xC00470C0, 0xC0049060, "the value is outside the range of {type}"
    CAST_FAILED = 0xC00470C2, 0xC0049062, "the value cannot be converted to {type}"
    TRUNCATION = 0xC020902A, 0xC020401F, "the value would be cut short to fit {type}"
    NULL_CONDITION = 0xC020902B, 0xC020902C, "the condition is NULL, not TRUE or FALSE"
    NO_MATCH = 0xC020901E, 0xC020901E, "the reference has no row with this key"
    FIXED_ATTRIBUTE = 0xC020803C, 0xC020803C, "a fixed attribute has changed"
    UNKNOWN_PIVOT_KEY = 0xC0202090, 0xC0202090, "no output column has this pivot key"
    DUPLICATE_PIVOT_KEY = 0xC02020CF, 0xC02020D0, "the set has had this pivot key already"
    # Input that breaks its declaration, or that strict reading refuses.
    MISFIT = 0xC00470C2, 0xC0049062, "the value does not fit its column's type, {type}"
    INVALID_UTF8 = 0xC0049065, 0xC0049066, "the text is not valid UTF-8"
    LOSES_DIGITS = 0xC00470C2, 0xC0049062, "reading the value as {type} would lose digits"
    NEEDS_LOCALE = 0xC00470C2, 0xC0049062, "how the value reads as {type} depends on the locale"

    def __init__(self, ssis_code: int, row_code: int, wording: str) -> None:
        self.ssis_code = ssis_code
        self.row_code = row_code - (1 << 32)  # as DT_I4 holds it
        self.wording = wording

    @property
    def code(self) -> str:
        """The `code` of the error that reports this fault."""
        return self.name.lower().replace("_", "-")
