import shlex

from click.testing import CliRunner

from ssisexpr.cli import main


def run(command, status=0, stdin=None):
    result = CliRunner().invoke(main, shlex.split(command), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result
