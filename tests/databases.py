"""Throwaway servers on loopback. The user is `tester`, with the password `hush-hush`."""

import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pytest
import sqlalchemy as sa

from .odbc_stand_in import Server

SQLITE = "sqlite:///test.db"
ONE = pa.table({"v": [1]})
# Neither server will run as root.
USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def execute(url, *statements):
    """The rows of the last statement."""
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        for statement in statements:
            result = connection.exec_driver_sql(statement, None, {"no_parameters": True})
        return [tuple(row) for row in result] if result.returns_rows else None


def table_names(url):
    return sa.inspect(sa.create_engine(url, poolclass=sa.NullPool)).get_table_names()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def server_folder():
    with tempfile.TemporaryDirectory() as folder:
        if USER:
            shutil.chown(folder, USER)
        yield Path(folder)


@pytest.fixture(scope="session")
def postgres_server(server_folder):
    pytest.importorskip("psycopg")
    installed = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
    if not installed:
        pytest.skip("PostgreSQL is not installed")

    def run(program, *arguments):
        command = [Path(installed[-1]).with_name(program), "-D", "postgres", *arguments]
        subprocess.run(command, cwd=server_folder, user=USER, check=True, capture_output=True)

    (server_folder / "password").write_text("hush-hush")
    run("initdb", "-Utester", "-Amd5", "--pwfile=password", "-EUTF8", "--no-locale", "-N")
    port = free_port()
    settings = f"-h 127.0.0.1 -p {port} -F -c unix_socket_directories=''"
    run("pg_ctl", "-l", "postgres.log", "-o", settings, "-w", "start")
    yield f"postgresql+psycopg://tester:hush-hush@127.0.0.1:{port}/postgres"
    run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def mariadb_server(server_folder):
    """Its defaults are the worst that servers in use have: no strictness, and Latin-1."""
    pytest.importorskip("pymysql")
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        pytest.skip("MariaDB is not installed")
    common = ["--no-defaults", f"--datadir={server_folder}/mariadb", "--innodb-log-file-size=4M"]
    common += ["--innodb-flush-method=nosync", "--skip-name-resolve"]
    quietly = {"cwd": server_folder, "user": USER, "stderr": subprocess.DEVNULL}
    install = ["mariadb-install-db", *common, "--skip-test-db"]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL, **quietly)
    (server_folder / "start.sql").write_text(
        "GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY 'hush-hush';\nCREATE DATABASE shop;\n"
    )
    port = free_port()
    settings = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={server_folder}/socket"]
    settings += [f"--init-file={server_folder}/start.sql", "--sql-mode="]
    settings += ["--character-set-server=latin1"]
    with subprocess.Popen([program, *common, *settings], **quietly) as server:
        url = f"mysql+pymysql://tester:hush-hush@127.0.0.1:{port}/shop"
        try:
            while not _answers(url):
                assert server.poll() is None, "MariaDB did not start"
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


def _answers(url):
    try:
        return execute(url, "SELECT 1")
    except sa.exc.OperationalError:
        return False


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty database."""
    execute(postgres_server, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
    return postgres_server


@pytest.fixture
def mariadb(mariadb_server):
    execute(mariadb_server, "DROP DATABASE shop", "CREATE DATABASE shop")
    return mariadb_server


@pytest.fixture
def sql_server(monkeypatch):
    """What any `mssql+pyodbc` URL leads to."""
    monkeypatch.setitem(sys.modules, "pyodbc", Server())
    return sys.modules["pyodbc"]


@pytest.fixture
def sqlite():
    return SQLITE


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def url(request):
    return request.getfixturevalue(request.param)
