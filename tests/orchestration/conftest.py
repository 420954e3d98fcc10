import pytest

from tests.support.home import day


@pytest.fixture
def loaded(home):
    """Days 2 and 6 are good, day 3 has a bad row, day 5 cannot be read, and day 4 has no file."""
    home.drop(day(2))
    home.drop(day(3), amounts=["x"])
    home.drop(day(5), "other,columns\n1,2\n")
    home.drop(day(6), amounts=["6.00"])
    home.result = home.cli("run", code=1)
    return home
