"""Forty more shapes from the expressions in public SSIS packages. Do not tune the engine on them.

`random.Random(13)` shuffled the 1,049 expressions that read a column, from the order in which they
were collected. These are the first forty shapes, in the shuffle's order. A shape is an expression's
operators and types, whatever its names, literals and lengths of text. Of the first 44 expressions,
one was a bare column, one had a shape of the first set, and two had a shape that was already drawn.
Nothing else was left out. The names, literals and data are our own.

A port may restate its expression, with two limits that leave it something to time. Where a cast is
all that an expression does, the port cuts the value or checks that it fits. A port to pyarrow makes
at least one call.
"""

VARIABLES = {"User::Fallback": "n/a"}

WORKLOADS = {
    "is-country": 'Country == "New Zealand" ? 1 : 0',
    "to-code-page": "(DT_STR,50,1252)Customer",
    "upper": "UPPER(Holder)",
    "whole-or-default": "ISNULL(Serial) ? (DT_I4)9 : (DT_I4)Serial",
    "default-number": "REPLACENULL(Units,250)",
    "sum-of-four": "Gross + Net + Tax + Fee",
    "default-variable": "(ISNULL(Digits)) ? @[User::Fallback] : Digits",
    "is-true": "Closed == TRUE",
    "upper-field": "(DT_WSTR,10)UPPER(SUBSTRING(Record,14,10))",
    "trimmed-field": "(DT_WSTR,50)TRIM(SUBSTRING(Record,3,11))",
    "code-chain": 'RTRIM(LTRIM(Consent)) == "" || ISNULL(Consent) ? "-1"'
    ' : RTRIM(LTRIM(Consent)) == "Y" ? "1" : RTRIM(LTRIM(Consent)) == "N" ? "0" : Consent',
    "file-title": 'UPPER(REPLACE(REPLACE(RIGHT(Path,FINDSTRING(REVERSE(Path),"\\\\",1) - 1),'
    '".txt",""),"-"," "))',
    "new-numbered": "!ISNULL(Units) && ISNULL(Kind) && !ISNULL(Depot) && ISNULL(Answer)",
    "first-time": "REPLACENULL(REPLACENULL(Shipped,Packed),Loaded)",
    "short-date": '(DT_DATE)("20" + SUBSTRING(Due,5,2) + "-" + SUBSTRING(Due,3,2) + "-"'
    " + SUBSTRING(Due,1,2))",
    "charge": "ROUND((Hours * (DT_DECIMAL,10)Rate),2)",
    "joined-key": '(DT_WSTR,50)Ticket + "/" + (DT_WSTR,50)Customer + "/" + Batch',
    "drop-mark": 'REPLACE(Region,"*","")',
    "new-coded": "!ISNULL(Depot) && ISNULL(Answer) && !ISNULL(Units) && ISNULL(Kind)",
    "no-text": "ISNULL(Holder)",
    "month": "MONTH(Joined)",
    "has-number": "!ISNULL(Units)",
    "float-product": "Gross * Net",
    "default-text": 'REPLACENULL(Region,"Not given")',
    "trim": "TRIM(Label)",
    "after-commas": '(DT_STR,10,1252)SUBSTRING(Address,FINDSTRING(Address,",",3) + 1,'
    'LEN(Address) - FINDSTRING(Address,",",3))',
    "in-brackets": 'FINDSTRING(REPLACE(Venue,"¤",""),"[",1) > 0'
    ' ? TRIM(REPLACE(REPLACE(SUBSTRING(REPLACE(Venue,"¤",""),'
    'FINDSTRING(REPLACE(Venue,"¤",""),"[",1) + 1,LEN(Venue)),"]","")," ","")) : "NZL"',
    "group-name": 'ISNULL(Zone) || RTRIM(LTRIM(Zone)) == "" ? "No zone"'
    ' : (ISNULL(Street) ? Zone + " (no name)" : Street)',
    "both-missing": "ISNULL(Units) && ISNULL(Customer)",
    "default-small": 'REPLACENULL(Floor,"-9")',
    "minutes-open": 'DATEDIFF("Mi",(DT_DBTIME)Clock,(DT_DBTIME)Opens)',
    "first-text": "(DT_WSTR,200)REPLACENULL(Alias,Title)",
    "day-by-text": "(DT_DATE)LEFT(((DT_WSTR,200)Seen),10)",
    "two-lines": 'RTRIM(Person + " " + Flat)',
    "number-key": '(DT_WSTR,100)Agent + "-" + (DT_WSTR,100)Client',
    "zero-to-null": "Floor == 0 ? NULL(DT_I2) : Floor",
    "spell-out": 'Side == "L" ? "Left" : (Side == "R" ? "Right" : "Neither")',
    "not": "!Closed",
    "coarser-time": "(DT_DBTIMESTAMP)Seen",
    "time-if-done": "Done == 1 ? Placed : NULL(DT_DBDATE)",
}
