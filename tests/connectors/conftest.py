import pytest

from ssisexpr.connectors import Outputs, ReadOptions, WriteOptions, open_input


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(notes):
    """Reads an input whole. Its remarks go to `notes`."""

    def read(address, **options):
        with open_input(address, ReadOptions(**options), notes.append) as source:
            return source.read_all()

    return read


@pytest.fixture
def write():
    def write(address, table, **options):
        with Outputs(WriteOptions(**options)) as outputs:
            outputs.open(address, table.schema).write(table)

    return write
