import pytest

from ssisexpr import Database


@pytest.fixture
def db():
    with Database() as database:
        yield database
