import csv
import shutil


def test_all_seventy_reports_load_under_the_unedited_draft(user, public_data):
    reports = sorted((public_data / "jhu-covid/files").iterdir())
    user.cli("infer", *reports, "--feed", "jhu")
    for report in reports:
        shutil.copy(report, user.home.folder("jhu", "gelen"))
    user.run()

    with (public_data / "jhu-covid/expected.csv").open() as file:
        expected = [(day, *map(int, figures)) for day, *figures in list(csv.reader(file))[1:]]
    assert len(expected) == 70
    assert expected == user.sql(
        "select _day::text, count(*), sum(confirmed), sum(deaths) from jhu.temiz "
        "group by 1 order by 1"
    )
    assert user.sql(
        "select count(*) from jhu.temiz where country_region is null or last_update is null"
    ) == [(0,)]
    assert user.column("select distinct fips from jhu.temiz where fips like '0%1001'") == ["01001"]
