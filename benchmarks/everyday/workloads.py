"""The first forty shapes in a seeded shuffle of the expressions in public SSIS packages.

The packages gave 1,049 expressions that read a column, and `random.Random(12)` shuffled them. Those
that only pass a column or its NULL mask on were left out. Each of the others keeps its operators
and types here, with names, literals and data of our own.
"""

WORKLOADS = {
    "minutes-left": '60 - DATEPART("mi",(DT_DBTIME)Opens)',
    "differs": "ABS(REPLACENULL(Gross,0) - REPLACENULL(Net,0)) > 0",
    "newer": "Edited > Loaded || ISNULL(Loaded)",
    "default-flag": '(ISNULL(Depot) && ISNULL(Answer)) ? "U" : Answer',
    "is-state": '(ISNULL(State) ? "  " : State) == "OH"',
    "safe-product": "ISNULL(Gross) || ISNULL(Net) ? 0 : Gross * Net",
    "odd": "Units % 2 == 1",
    "date-bands": '(DT_WSTR,20)Joined >= "1998-01-01" && (DT_WSTR,20)Joined <= "2004-12-31"'
    ' ? "Founder" : ((DT_WSTR,20)Joined >= "2005-01-01" && (DT_WSTR,20)Joined <= "2012-12-31")'
    ' ? "Established" : (DT_WSTR,20)Joined >= "2013-01-01" && (DT_WSTR,20)Joined <= "2020-12-31"'
    ' ? "Recent" : ""',
    "zero-decimal": "ISNULL(Account) ? 0 : Account",
    "other-batch": 'Batch != "LOAD-2024-0117"',
    "zero-count": "ISNULL(Clicks) ? (DT_UI8)0 : Clicks",
    "has-text": 'Contact != "" ? "Named contact" : ""',
    "and-not": "!Closed && Units <= 0",
    "product": "Gross * Score",
    "over": "ISNULL(Gross) == FALSE && Gross > 750",
    "false-if-null": "ISNULL(Closed) ? FALSE : Closed",
    "zero-float": "ISNULL(Net) ? 0 : Net",
    "by-kind": 'Kind == 0 ? RTRIM(LTRIM(Street)) == "" || ISNULL(Street) ? "-1" : Street'
    ' : Kind == 1 ? RTRIM(LTRIM(Zone)) == "" || ISNULL(Zone) ? "-1" : Zone : "-1"',
    "year": "YEAR(Placed)",
    "unknown": 'ISNULL(Colour) ? "Unknown" : Colour',
    "quarter": '(DT_UI1)DATEPART("q",Loaded)',
    "trim-or-default": 'ISNULL(Town) || LEN(TRIM(Town)) == 0 ? "Not recorded" : TRIM(Town)',
    "difference": "(DT_R8)((ISNULL(Gross) ? 0 : Gross) - (ISNULL(Net) ? 0 : Net))",
    "per-minute": "Seconds / 60",
    "year-of-text": "YEAR((DT_DBTIMESTAMP)Stamp)",
    "padded-float": 'RIGHT("000000" + (DT_WSTR,10)(DT_I4)Serial,6)',
    "good-match": "(Score >= (DT_R4)0.25 && Confidence >= (DT_R4)0.5) ? Account : 0",
    "message": '(DT_STR,255,1252)("The name " + Contact + " is not on the list")',
    "unquote": '(DT_STR,50,1252)REPLACE(Quoted,"\\"","")',
    "unequal": "Gross - Net == 0 ? 0 : 1",
    "line-total": "Units * Cost",
    "code-table": 'ISNULL(Reply) ? "-1" : (RTRIM(LTRIM(Reply)) == "" ? "-1"'
    ' : (RTRIM(LTRIM(Reply)) == "Y" ? "1" : (RTRIM(LTRIM(Reply)) == "N" ? "0" : Reply)))',
    "carrier": 'SUBSTRING(TRIM(Waybill),1,4) == "ACME" && SUBSTRING(TRIM(Waybill),5,1) == "7"',
    "times-twelve": "Net * 12",
    "integer-text": "(DT_STR,3,1252)Units",
    "drop-suffix": "SUBSTRING(TRIM(Tariff),1,LEN(TRIM(Tariff)) - 6)",
    "margin": "ISNULL(Gross) || Gross == 0 ? 0 : ((Gross - Net) / Gross)",
    "sign-or-code": 'Cost > 0 ? 1 : Cost == 0 && Offer != "-1" ? 0 : -1',
    "blank-default": 'RTRIM(LTRIM(Street)) == "" || ISNULL(Street) ? "-1" : Street',
    "second-word": 'TOKEN(Person," ",2)',
}

# Kinds that are common in packages, and that other engines do at little more than memory's speed.
CHEAP_KINDS = {
    "days-between": 'DATEDIFF("dd",Loaded,Placed)',
    "blank-to-null": 'Contact == "" ? NULL(DT_WSTR,50) : Contact',
    "row-changed": "Line != NewLine || Colour != NewColour || Units != NewUnits",
    "text-to-integer": "(DT_I4)Digits",
    "short-code": 'Answer == "Y"',
    "decimal-bands": "Seconds > 680 ? 3 : (Seconds > 62 && Seconds <= 680 ? 4 : 5)",
}
