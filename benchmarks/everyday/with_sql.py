"""The everyday workloads in DuckDB and DataFusion. Of several forms, the fastest counts."""

_DIFFERENCE = "coalesce(Gross, 0) - coalesce(Net, 0)"
_IS_GOOD = "Score >= 0.25::FLOAT AND Confidence >= 0.5::FLOAT"
_CHANGED = " OR ".join(f"{name} != New{name}" for name in ("Line", "Colour", "Units"))


def _filled_unless_blank(text: str) -> str:
    return f"CASE WHEN rtrim({text}) != '' THEN {text} ELSE '-1' END"


_BOTH = {
    "minutes-left": ("60 - date_part('minute', Opens)",),
    "differs": (f"abs({_DIFFERENCE}) > 0", "coalesce(Gross, 0) != coalesce(Net, 0)"),
    "newer": ("Edited > Loaded OR Loaded IS NULL",),
    "default-flag": ("CASE WHEN Depot IS NULL AND Answer IS NULL THEN 'U' ELSE Answer END",),
    "is-state": ("(State = 'OH') IS TRUE", "State = 'OH' AND State IS NOT NULL"),
    "safe-product": ("coalesce(Gross * Net, 0)",),
    "odd": ("Units % 2::INT = 1::INT",),
    "date-bands": (
        "CASE WHEN Joined BETWEEN '1998-01-01' AND '2004-12-31' THEN 'Founder'"
        " WHEN Joined BETWEEN '2005-01-01' AND '2012-12-31' THEN 'Established'"
        " WHEN Joined BETWEEN '2013-01-01' AND '2020-12-31' THEN 'Recent'"
        " WHEN Joined IS NOT NULL THEN '' END",
    ),
    "zero-decimal": ("coalesce(Account, 0::DECIMAL(12, 0))",),
    "other-batch": ("Batch != 'LOAD-2024-0117'",),
    "zero-count": ("coalesce(Clicks, 0)",),
    "has-text": ("CASE WHEN Contact != '' THEN 'Named contact' WHEN Contact = '' THEN '' END",),
    "and-not": ("NOT Closed AND Units <= 0",),
    "product": ("Gross * Score",),
    "over": ("Gross IS NOT NULL AND Gross > 750",),
    "false-if-null": ("Closed IS TRUE",),
    "zero-float": ("coalesce(Net, 0)",),
    "by-kind": (
        f"CASE WHEN Kind = 0 THEN {_filled_unless_blank('Street')}"
        f" WHEN Kind = 1 THEN {_filled_unless_blank('Zone')} WHEN Kind IS NOT NULL THEN '-1' END",
    ),
    "year": ("date_part('year', Placed)",),
    "unknown": ("coalesce(Colour, 'Unknown')",),
    "quarter": ("date_part('quarter', Loaded)",),
    "trim-or-default": ("coalesce(nullif(trim(Town), ''), 'Not recorded')",),
    "difference": (_DIFFERENCE,),
    "year-of-text": ("date_part('year', Stamp::TIMESTAMP)",),
    "padded-float": (
        "lpad(Serial::INT::VARCHAR, 6, '0')",
        "right('000000' || Serial::INT::VARCHAR, 6)",
    ),
    "good-match": (f"CASE WHEN {_IS_GOOD} THEN Account WHEN NOT ({_IS_GOOD}) THEN 0 END",),
    "message": ("'The name ' || Contact || ' is not on the list'",),
    "unquote": ("replace(Quoted, '\"', '')",),
    "unequal": ("(Gross != Net)::INT",),
    "line-total": ("Units * Cost",),
    "code-table": (
        "CASE coalesce(trim(Reply), '') WHEN '' THEN '-1' WHEN 'Y' THEN '1' WHEN 'N' THEN '0'"
        " ELSE Reply END",
    ),
    "carrier": ("starts_with(ltrim(Waybill), 'ACME7')",),
    "times-twelve": ("Net * 12",),
    "integer-text": ("Units::VARCHAR",),
    "drop-suffix": ("left(trim(Tariff), -6)",),
    "margin": ("CASE WHEN Gross != 0 THEN (Gross - Net) / Gross ELSE 0 END",),
    "sign-or-code": (
        "CASE WHEN Cost > 0 THEN 1 WHEN Cost = 0 THEN (Offer != '-1')::INT - 1"
        " WHEN Cost < 0 THEN -1 END",
    ),
    "blank-default": (_filled_unless_blank("Street"),),
    "second-word": ("split_part(Person, ' ', 2)",),
    "blank-to-null": ("nullif(Contact, '')",),
    "row-changed": (_CHANGED,),
    "text-to-integer": ("Digits::INT",),
    "short-code": ("Answer = 'Y'",),
    "decimal-bands": (
        "CASE WHEN Seconds > 680 THEN 3 WHEN Seconds > 62 THEN 4 WHEN Seconds <= 62 THEN 5 END",
    ),
}

DUCKDB = _BOTH | {
    "per-minute": ("((Seconds::DECIMAL(12, 2) * 100)::BIGINT * 1000000000 // 60) * 0.00000000001",),
    "days-between": ("date_diff('day', Loaded, Placed)", "Placed::DATE - Loaded::DATE"),
}
DATAFUSION = _BOTH | {
    "per-minute": ("Seconds::DECIMAL(20, 7) / 60::DECIMAL(2, 0)",),
    "days-between": ("Placed::BIGINT / 86400000000 - Loaded::BIGINT / 86400000000",),
}
