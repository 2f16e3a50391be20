"""The held-out workloads in DuckDB and DataFusion. Of several forms, the fastest counts."""

_IS_NEW = "Kind IS NULL AND Answer IS NULL AND Units IS NOT NULL AND Depot IS NOT NULL"
_FILE = "split_part(Path, '\\', -1)"
_DUE = "2000 + Due::INT % 100, Due::INT {0} 100 % 100, Due::INT {0} 10000"

_BOTH = {
    "is-country": ("(Country = 'New Zealand')::INT",),
    "upper": ("upper(Holder)",),
    "whole-or-default": ("coalesce(Serial::INT, 9::INT)", "coalesce(Serial, 9)::INT"),
    "default-number": ("coalesce(Units, 250::INT)",),
    "sum-of-four": ("Gross + Net + Tax + Fee",),
    "default-variable": ("coalesce(Digits, 'n/a')",),
    "is-true": ("Closed",),
    "upper-field": ("upper(substr(Record, 14, 10))",),
    "trimmed-field": ("rtrim(substr(Record, 3, 11))",),
    "code-chain": (
        "CASE coalesce(trim(Consent), '') WHEN '' THEN '-1' WHEN 'Y' THEN '1' WHEN 'N' THEN '0'"
        " ELSE Consent END",
    ),
    "file-title": (
        f"upper(replace(replace({_FILE}, '.txt', ''), '-', ' '))",
        f"upper(replace(left({_FILE}, -4), '-', ' '))",
    ),
    "new-numbered": (_IS_NEW,),
    "first-time": ("coalesce(Shipped, Packed, Loaded)",),
    "charge": ("round(Hours * Rate::DECIMAL(10, 2), 2)",),
    "joined-key": ("Ticket || '/' || Customer || '/' || Batch",),
    "drop-mark": (
        "replace(Region, '*', '')",
        "CASE WHEN contains(Region, '*') THEN replace(Region, '*', '') ELSE Region END",
    ),
    "new-coded": (_IS_NEW,),
    "no-text": ("Holder IS NULL",),
    "month": ("date_part('month', Joined)",),
    "has-number": ("Units IS NOT NULL",),
    "float-product": ("Gross * Net",),
    "default-text": ("coalesce(Region, 'Not given')",),
    "trim": ("trim(Label)",),
    "after-commas": ("split_part(Address, ',', 4)", "split_part(Address, ',', -1)"),
    "in-brackets": (
        "CASE WHEN ends_with(Venue, ']') THEN rtrim(split_part(Venue, '[', -1), ']')"
        " WHEN Venue IS NOT NULL THEN 'NZL' END",
    ),
    "group-name": (
        "CASE WHEN Zone != '' THEN coalesce(Street, Zone || ' (no name)') ELSE 'No zone' END",
    ),
    "both-missing": ("Units IS NULL AND Customer IS NULL",),
    "default-small": ("coalesce(Floor, (-9)::SMALLINT)",),
    "first-text": ("coalesce(Alias, Title)",),
    "day-by-text": ("Seen::DATE", "date_trunc('day', Seen)"),
    "two-lines": ("rtrim(Person || ' ' || Flat)",),
    "number-key": ("Agent || '-' || Client",),
    "zero-to-null": ("nullif(Floor, 0::SMALLINT)",),
    "spell-out": (
        "CASE WHEN Side = 'L' THEN 'Left' WHEN Side = 'R' THEN 'Right'"
        " WHEN Side IS NOT NULL THEN 'Neither' END",
    ),
    "not": ("NOT Closed",),
    "time-if-done": ("CASE WHEN Done = 1::TINYINT THEN Placed END",),
}

DUCKDB = _BOTH | {
    "to-code-page": ("CASE WHEN strlen(Customer) <= 50 THEN Customer END",),
    "short-date": ("strptime(Due, '%d%m%y')", f"make_date({_DUE.format('//')})"),
    "minutes-open": ("date_diff('minute', Clock::TIME, Opens::TIME)",),
    "coarser-time": ("Seen::TIMESTAMP_MS", "date_trunc('millisecond', Seen)"),
}
DATAFUSION = _BOTH | {
    "to-code-page": (
        "CASE WHEN octet_length(Customer) <= 50 THEN Customer END",
        "left(Customer, 50)",
    ),
    "short-date": ("to_date(Due, '%d%m%y')", f"make_date({_DUE.format('/')})"),
    "minutes-open": ("Opens::BIGINT / 60000000000 - Clock::TIME::BIGINT / 60000000000",),
    "coarser-time": ("Seen::TIMESTAMP(3)", "date_trunc('millisecond', Seen)"),
}
