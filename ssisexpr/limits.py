"""Every limit that the library enforces. docs/reference/limits.md is generated from this file."""

MIB = 1 << 20

# Expressions
MAX_SOURCE_CHARACTERS = 1_000_000  # The characters in an expression.
#: The levels of nesting in an expression. A chain of additions, ORs or conditionals is not nesting.
MAX_NESTING = 1_000
MAX_DIAGNOSTICS = 20  # The errors reported for one expression. Checking stops there.
#: The characters in an expression for which a complete fix is offered. A longer one gets hints.
MAX_MENDED_CHARACTERS = 10_000
MAX_VALUE_BYTES = 256 * MIB  # One computed value or constant, or one T-SQL variable.
#: All the values that one row computes. Evaluating many rows does not multiply this memory.
MAX_ROW_BYTES = 1024 * MIB

# Translating to SQL, and verifying it
MAX_SQL_DEPTH = 200  # The operations nested in a translation. A sum of N numbers counts as N - 1.
MAX_SQL_CHARACTERS = 1_000_000  # The characters in a translation, or in the SQL given to `verify`.
MAX_SQL_SECONDS = 60  # The seconds for one query of `verify`, on DuckDB or PostgreSQL.

# Term mining
MAX_TEXT_BYTES = 256 * MIB  # One row's text, in UTF-8.
MAX_TERM_TOKENS = 128  # The words and punctuation marks in one reference term.
MAX_EXAMPLES = 100  # The example texts shown for one extracted term.
MAX_MODEL_BYTES = 64 * MIB  # The tagger's model and lexicon, unpacked.

# Transformations
#: The memory that a Sort or an Aggregate of batches uses. Beyond this it continues on disk.
WORKING_BYTES = 600 * MIB
DUCKDB_SORT_BYTES = 300 * MIB  # The memory that the sort on disk may then use.

# Files and databases
MAX_RECORD_BYTES = 128 * MIB  # One row of a text file.
MAX_JSON_COLUMNS = 16_384  # The distinct keys in a JSON Lines file.
#: The cells in the empty rows and columns between a sheet's values.
MAX_EMPTY_SHEET_CELLS = 8_000_000
#: The cells for each value, in a sheet that spans more cells than the limit above.
MAX_SHEET_CELLS_PER_VALUE = 100
#: All the copies of texts over 1 KiB that the cells of an `.xlsx` sheet share.
MAX_REPEATED_SHEET_BYTES = 256 * MIB
MAX_SHEET_ROWS = 1_048_576  # The rows in a sheet, as in Excel.
MAX_SHEET_COLUMNS = 16_384  # The columns in a sheet, as in Excel.
MAX_CELL_CHARACTERS = 32_767  # The characters in a cell, as in Excel.
MAX_CELL_DIGITS = 15  # The digits of a number in a cell, as in Excel.

# The embedded database
MAX_SCRIPT_BYTES = 1024 * MIB  # One `.sql` file.
MAX_SCRIPT_INCLUDES = 10_000  # The `:r` lines that one script follows.
MAX_BATCH_TOKENS = 5_000_000  # The words, constants and punctuation marks between two `GO` lines.
#: The levels of parentheses and `CASE`, and separately the levels of blocks, `IF` and `WHILE`.
MAX_SQL_NESTING = 128
MAX_SQL_OPERATORS = 500  # The operators in one chain of arithmetic or of joins.
MAX_PRINTED_SQL = 1 << 26  # The characters in one query, with its views expanded.
MAX_PROCEDURE_DEPTH = 32  # The levels of nested procedures or views, as in SQL Server.

# Packages
MAX_PACKAGE_BYTES = 256 * MIB  # One package file.
MAX_PACKAGE_DEPTH = 1_000  # The levels of XML in a package.
MAX_PACKAGE_ELEMENTS = 2_000_000  # The XML elements in a package.
#: The characters in all the values that a package's variables and properties compute.
MAX_PACKAGE_VALUE_CHARACTERS = 32_000_000
MAX_RUN_DEPTH = 64  # The levels of nested containers, event handlers and child packages in a run.
MAX_ARCHIVE_BYTES = 1024 * MIB  # One `.ispac` archive, unpacked.

# A package's own scripts
#: The objects of one run's scripts, and the rows of one bulk copy. The scripts' process may map
#: twice as much.
MAX_SCRIPT_MEMORY = 2048 * MIB
#: The threads of one run's scripts. Linux does not enforce this for root, whose threads are bounded
#: only by memory.
MAX_SCRIPT_THREADS = 1024
#: One value, query result or batch of rows that is sent to or from a script.
MAX_SCRIPT_MESSAGE_BYTES = 512 * MIB
#: The characters of one message from a script that the report keeps. The rest is cut off.
MAX_SCRIPT_SAID_CHARACTERS = 65_536
MAX_SCRIPT_CONNECTIONS = 100  # The connections that one script has open, as in .NET's pool.
MAX_SCRIPT_FILES = 500  # The files that one script has open.
MAX_COMPILE_SECONDS = 60  # The seconds for compiling one script.
