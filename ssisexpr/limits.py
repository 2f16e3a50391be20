"""Every limit that the library enforces. docs/concepts/guarantees.md explains each."""

MIB = 1 << 20

# Expressions
MAX_SOURCE_CHARACTERS = 1_000_000
MAX_NESTING = 1_000
MAX_DIAGNOSTICS = 20  # checking an expression stops at this many mistakes
MAX_MENDED_CHARACTERS = 10_000  # a longer expression gets hints, but no mended whole
MAX_VALUE_BYTES = 256 * MIB
MAX_ROW_BYTES = 1024 * MIB  # all the values that one row computes, together

# Translating to SQL, and verifying it
MAX_SQL_DEPTH = 200  # operations within one another; a sum of N terms has N - 1
MAX_SQL_CHARACTERS = 1_000_000
MAX_SQL_SECONDS = 60  # one query of `verify`

# Term mining
MAX_TEXT_BYTES = 256 * MIB  # one row, in UTF-8
MAX_TERM_TOKENS = 128  # the words and marks of one reference term
MAX_EXAMPLES = 100  # the texts shown for one extracted term
MAX_MODEL_BYTES = 64 * MIB  # the tagger and its lexicon, unpacked

# Transformations
WORKING_BYTES = 600 * MIB  # what one Sort or Aggregate of batches takes before it turns to disk
DUCKDB_SORT_BYTES = 300 * MIB  # what DuckDB may then take

# Files and databases
MAX_RECORD_BYTES = 128 * MIB  # one row of a text file
MAX_JSON_COLUMNS = 16_384  # the different keys of a JSON Lines file
MAX_EMPTY_SHEET_CELLS = 8_000_000  # in the empty rows and columns between a sheet's values
MAX_SHEET_CELLS_PER_VALUE = 100  # in a sheet whose range is larger than that
MAX_REPEATED_SHEET_BYTES = 256 * MIB  # the copies of long texts in the cells of an .xlsx sheet
MAX_SHEET_ROWS = 1_048_576  # this and the next three are Excel's own
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
MAX_CELL_DIGITS = 15

# The embedded database
MAX_SCRIPT_BYTES = 1024 * MIB  # a .sql file
MAX_SCRIPT_INCLUDES = 10_000  # the :r lines that one script follows
MAX_BATCH_TOKENS = 5_000_000  # the words, constants and marks between two GO lines
MAX_SQL_NESTING = 128  # parentheses, CASE, blocks, IF and WHILE
MAX_SQL_OPERATORS = 500  # in one chain of arithmetic or of joins
MAX_PRINTED_SQL = 64 * MIB  # one query, with its views written out
MAX_PROCEDURE_DEPTH = 32  # SQL Server's own limit, for views too

# Packages
MAX_PACKAGE_BYTES = 256 * MIB
MAX_PACKAGE_DEPTH = 1_000  # levels of XML
MAX_PACKAGE_ELEMENTS = 2_000_000
MAX_PACKAGE_VALUE_CHARACTERS = 32_000_000  # all that one package computes with no row, together
MAX_RUN_DEPTH = 64  # containers, handlers and child packages that run inside each other
MAX_ARCHIVE_BYTES = 1024 * MIB  # an .ispac, unpacked

# A package's own scripts
MAX_SCRIPT_MEMORY = 2048 * MIB  # the objects of one run's scripts; their process may map twice it
MAX_SCRIPT_THREADS = 1024
MAX_SCRIPT_MESSAGE_BYTES = 512 * MIB  # one value, one result of a query, or one batch of rows
MAX_SCRIPT_SAID_CHARACTERS = 65_536  # of one message in the report; the rest is cut
MAX_SCRIPT_CONNECTIONS = 100  # that one script has open, as in .NET's pool
MAX_SCRIPT_FILES = 500
MAX_COMPILE_SECONDS = 60  # one script
