"""The held-out workloads in Polars. Of several forms, the fastest counts."""

from decimal import Decimal

import polars as pl
from polars import Expr, col, lit, when

from ..everyday.with_polars import MICROSECONDS_A_DAY


def whole(number: Expr, of: type[pl.DataType] = pl.Int32) -> Expr:
    return number.cast(of, wrap_numerical=True)


def after(text: Expr, mark: str, count: int) -> Expr:
    return text.str.splitn(mark, count + 1).struct.field(f"field_{count}")


def forms() -> dict[str, tuple[Expr, ...]]:
    units, gross, net, closed, floor = map(col, ["Units", "Gross", "Net", "Closed", "Floor"])
    customer, region, zone, side, seen = map(col, ["Customer", "Region", "Zone", "Side", "Seen"])
    record, path, due, venue = (col(name).str for name in ["Record", "Path", "Due", "Venue"])
    consent, clock = col("Consent"), col("Clock").str
    rate = whole(col("Rate").cast(pl.Float64) * 100 + 0.5, pl.Int64)
    hours = whole(col("Hours").to_physical(), pl.Int64)
    opens = col("Opens").to_physical() // (60 * 10**9)
    left, right = ((side == letter).cast(pl.UInt32) for letter in "LR")
    ticks = seen.to_physical()
    is_new = (
        units.is_not_null()
        & col("Kind").is_null()
        & col("Depot").is_not_null()
        & col("Answer").is_null()
    )

    def title(file: Expr) -> Expr:
        stem = file.str.strip_suffix(".txt")
        return stem.str.replace_all("-", " ", literal=True).str.to_uppercase()

    def or_home(code: Expr) -> Expr:
        return when(col("Venue").is_not_null()).then(code.fill_null("NZL"))

    return {
        "is-country": ((col("Country") == "New Zealand").cast(pl.Int32),),
        "to-code-page": (
            when(customer.str.len_bytes() <= 50).then(customer),
            customer.str.head(50),
        ),
        "upper": (col("Holder").str.to_uppercase(),),
        "whole-or-default": (
            whole(col("Serial")).fill_null(9),
            col("Serial").cast(pl.Int32).fill_null(9),
        ),
        "default-number": (units.fill_null(250),),
        "sum-of-four": (gross + net + col("Tax") + col("Fee"),),
        "default-variable": (col("Digits").fill_null("n/a"),),
        "is-true": (closed,),
        "upper-field": (record.slice(13, 10).str.to_uppercase(),),
        "trimmed-field": (
            record.slice(2, 11).str.strip_chars_end(" "),
            record.slice(2, 11).str.strip_chars_end(),
        ),
        "code-chain": (
            when(consent.str.starts_with("Y"))
            .then(lit("1"))
            .when(consent.str.starts_with("N"))
            .then(lit("0"))
            .when(consent != " ")
            .then(consent)
            .otherwise(lit("-1")),
        ),
        "file-title": (
            title(path.split("\\").list.last()),
            title(path.extract(r"[^\\]*$", 0)),
        ),
        "new-numbered": (is_new,),
        "first-time": (
            pl.coalesce("Shipped", "Packed", "Loaded"),
            col("Shipped").fill_null(col("Packed")).fill_null(col("Loaded")),
        ),
        "short-date": (
            due.to_date("%d%m%y", cache=False),
            due.to_date("%d%m%y"),
        ),
        "charge": (
            ((hours * rate + 5 * 10**12) // 10**13).cast(pl.Decimal(20, 0)) * Decimal("0.01"),
            (col("Hours") * col("Rate").cast(pl.Decimal(10, 2))).round(2, "half_away_from_zero"),
        ),
        "joined-key": (pl.concat_str("Ticket", "Customer", "Batch", separator="/"),),
        "drop-mark": (
            region.str.replace_all("*", "", literal=True),
            region.str.replace_many({"*": ""}),
        ),
        "new-coded": (is_new,),
        "no-text": (col("Holder").is_null(),),
        "month": (col("Joined").dt.month(),),
        "has-number": (units.is_not_null(),),
        "float-product": (gross * net,),
        "default-text": (region.fill_null("Not given"),),
        "trim": (col("Label").str.strip_chars(" "), col("Label").str.strip_chars()),
        "after-commas": (
            after(col("Address"), ",", 3),
            col("Address").str.split_exact(",", 3).struct.field("field_3"),
        ),
        "in-brackets": (
            or_home(after(col("Venue"), "[", 1).str.strip_suffix("]")),
            or_home(venue.extract(r"\[([^\]]*)")),
        ),
        "group-name": (
            when(zone != "")
            .then(col("Street").fill_null(zone + " (no name)"))
            .otherwise(lit("No zone")),
        ),
        "both-missing": (units.is_null() & customer.is_null(),),
        "default-small": (floor.fill_null(-9),),
        "minutes-open": (
            opens - (clock.slice(0, 2).cast(pl.Int32) * 60 + clock.slice(3, 2).cast(pl.Int32)),
        ),
        "first-text": (col("Alias").fill_null(col("Title")),),
        "day-by-text": (
            seen.dt.date(),
            seen.dt.truncate("1d"),
            (ticks // MICROSECONDS_A_DAY * MICROSECONDS_A_DAY).cast(pl.Datetime("us")),
        ),
        "two-lines": (pl.concat_str("Person", "Flat", separator=" ").str.strip_chars_end(" "),),
        "number-key": (pl.concat_str("Agent", "Client", separator="-"),),
        "zero-to-null": (when(floor != 0).then(floor), floor.replace(0, None)),
        "spell-out": (lit(pl.Series(["Neither", "Left", "Right"])).gather(left + right * 2),),
        "not": (~closed,),
        "coarser-time": (seen.dt.cast_time_unit("ms"), seen.dt.truncate("1ms")),
        "time-if-done": (when(col("Done") == 1).then(col("Placed")),),
    }
