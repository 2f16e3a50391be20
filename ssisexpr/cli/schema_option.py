"""The option that says what the databases contain."""

import click

schema_option = click.option(
    "--schema",
    metavar="[DATABASE=]PATH",
    multiple=True,
    help="Define the databases with a .sql file, folder, glob or .sqlproj. Scripts start "
    "in DATABASE if you give it. You can repeat this option.",
)
