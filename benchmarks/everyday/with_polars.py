"""The everyday workloads in Polars. Of several forms, the fastest counts."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal

import polars as pl
from polars import Expr, lit, when

MICROSECONDS_A_DAY = 86_400 * 10**6


def choose(condition: Expr, yes: object, no: object) -> Expr:
    """A NULL condition gives NULL, as in SSIS."""
    return when(condition).then(yes).when(~condition).then(no)


def cents(decimal: Expr) -> Expr:
    return decimal.to_physical().cast(pl.Int64, wrap_numerical=True)


def filled_unless_blank(text: Expr, default: str) -> Expr:
    return when(text.str.strip_chars(" ") != "").then(text).otherwise(lit(default))


def forms(col: Callable[[str], Expr] = pl.col) -> dict[str, tuple[Expr, ...]]:
    """The first form of each is the one that was fastest when they were written."""
    gross, net, units, cost = map(col, ["Gross", "Net", "Units", "Cost"])
    answer, contact, joined, seconds = map(col, ["Answer", "Contact", "Joined", "Seconds"])
    loaded, placed, account, kind = map(col, ["Loaded", "Placed", "Account", "Kind"])
    town, reply, waybill, tariff = (
        col(name).str.strip_chars(" ") for name in ["Town", "Reply", "Waybill", "Tariff"]
    )
    difference = gross.fill_null(0) - net.fill_null(0)
    is_good = (col("Score") >= 0.25) & (col("Confidence") >= 0.5)
    serial = col("Serial").cast(pl.Int32).cast(pl.String)
    stamp = col("Stamp").str
    return {
        "minutes-left": (60 - col("Opens").dt.minute(),),
        "differs": (gross.fill_null(0) != net.fill_null(0), difference.abs() > 0),
        "newer": ((col("Edited") > loaded) | loaded.is_null(),),
        "default-flag": (
            when(col("Depot").is_null() & answer.is_null()).then(lit("U")).otherwise(answer),
        ),
        "is-state": (col("State").eq_missing("OH"), col("State").fill_null("  ") == "OH"),
        "safe-product": ((gross * net).fill_null(0),),
        "odd": (units % 2 == 1,),
        "date-bands": (
            when(joined.is_between(date(1998, 1, 1), date(2004, 12, 31)))
            .then(lit("Founder"))
            .when(joined.is_between(date(2005, 1, 1), date(2012, 12, 31)))
            .then(lit("Established"))
            .when(joined.is_between(date(2013, 1, 1), date(2020, 12, 31)))
            .then(lit("Recent"))
            .when(joined.is_not_null())
            .then(lit("")),
        ),
        "zero-decimal": (
            account.fill_null(0),
            pl.coalesce(account, lit(Decimal(0), pl.Decimal(12, 0))),
        ),
        "other-batch": (col("Batch") != "LOAD-2024-0117",),
        "zero-count": (col("Clicks").fill_null(0),),
        "has-text": (choose(contact != "", lit("Named contact"), lit("")),),
        "and-not": (~col("Closed") & (units <= 0),),
        "product": (gross * col("Score"),),
        "over": ((gross > 750).fill_null(False), gross.is_not_null() & (gross > 750)),
        "false-if-null": (col("Closed").fill_null(False),),
        "zero-float": (net.fill_null(0),),
        "by-kind": (
            when(kind == 0)
            .then(filled_unless_blank(col("Street"), "-1"))
            .when(kind == 1)
            .then(filled_unless_blank(col("Zone"), "-1"))
            .when(kind.is_not_null())
            .then(lit("-1")),
        ),
        "year": (placed.dt.year(),),
        "unknown": (col("Colour").fill_null("Unknown"),),
        "quarter": (loaded.dt.quarter(),),
        "trim-or-default": (
            when(town != "").then(town).otherwise(lit("Not recorded")),
            town.replace("", None).fill_null("Not recorded"),
        ),
        "difference": (difference,),
        # SSIS cuts the quotient where Polars would round it.
        "per-minute": ((cents(seconds) * 10**9 // 60).cast(pl.Decimal(38, 0)) * Decimal("1E-11"),),
        "year-of-text": (stamp.to_datetime("%Y-%m-%d %H:%M:%S", cache=False).dt.year(),),
        "padded-float": (serial.str.zfill(6), ("000000" + serial).str.tail(6)),
        "good-match": (choose(is_good, account, 0),),
        "message": (pl.concat_str(lit("The name "), contact, lit(" is not on the list")),),
        "unquote": (col("Quoted").str.replace_all('"', "", literal=True),),
        "unequal": ((gross != net).cast(pl.Int32),),
        "line-total": (units * cost,),
        "code-table": (
            reply.replace({"": "-1", "Y": "1", "N": "0"}).fill_null("-1"),
            when(reply == "Y")
            .then(lit("1"))
            .when(reply == "N")
            .then(lit("0"))
            .when(reply != "")
            .then(col("Reply"))
            .otherwise(lit("-1")),
        ),
        "carrier": (waybill.str.starts_with("ACME7"),),
        "times-twelve": (net * 12,),
        "integer-text": (units.cast(pl.String),),
        "drop-suffix": (tariff.str.head(-6),),
        "margin": (when(gross != 0).then((gross - net) / gross).otherwise(0.0),),
        "sign-or-code": (
            when(cost > 0)
            .then(1)
            .when(cost == 0)
            .then((col("Offer") != "-1").cast(pl.Int32) - 1)
            .when(cost < 0)
            .then(-1),
        ),
        "blank-default": (filled_unless_blank(col("Street"), "-1"),),
        "second-word": (col("Person").str.split_exact(" ", 1).struct.field("field_1"),),
        "days-between": (
            placed.to_physical() // MICROSECONDS_A_DAY - loaded.to_physical() // MICROSECONDS_A_DAY,
            (placed.dt.date() - loaded.dt.date()).dt.total_days(),
        ),
        "blank-to-null": (when(contact != "").then(contact),),
        "row-changed": (
            (col("Line") != col("NewLine"))
            | (col("Colour") != col("NewColour"))
            | (units != col("NewUnits")),
        ),
        "text-to-integer": (col("Digits").cast(pl.Int32),),
        "short-code": (answer == "Y",),
        "decimal-bands": (
            when(seconds > 680)
            .then(3)
            .when(seconds > 62)
            .then(4)
            .when(seconds.is_not_null())
            .then(5),
        ),
    }
