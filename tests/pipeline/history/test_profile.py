import html
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import sitecensus
from sitecensus.cli import main
from sitecensus.pipeline.errors import InputError, StoreError
from sitecensus.pipeline.inputs.browsers.reader import read_history
from sitecensus.pipeline.models.starter import load_starter
from sitecensus.pipeline.store.tables import metadata
from sitecensus.pipeline.zstandard import zstd
from tests.pipeline.history.samples import TITLES, chromium_history, visits_to, write_panel

PLANTED = "plantedquince"
UNIX_MODULES = ["fcntl", "pwd", "grp", "resource", "termios"]
SITECENSUS = Path(sys.executable).with_name("sitecensus")


def store_pages(folder, rows):
    lines = [json.dumps({"url": url, "title": "", "text": text}) for url, text in rows]
    (folder / "pages.jsonl").write_text("\n".join(lines))
    sitecensus.import_pages(folder / "pages.jsonl")


def cells(engine):
    with engine.connect() as connection:
        rows = [
            row for table in metadata.sorted_tables for row in connection.execute(table.select())
        ]
    for cell in (cell for row in rows for cell in row):
        yield cell if isinstance(cell, bytes) else str(cell).encode()
        with suppress(zstd.ZstdError, TypeError):
            yield zstd.decompress(cell)


@pytest.fixture
def no_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SITECENSUS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SITECENSUS_DATABASE_URL", "")
    yield
    assert not (tmp_path / "home").exists()


def test_the_summary_and_the_report(no_home, tmp_path, capsys, web):
    rows = [
        *visits_to("bakery", "garden"),
        ("https://a.test/?token=hush", "<script>x</script> cake and cookie baking recipe", 90),
        ("https://b.test/", "Living with diabetes: bread recipes", 50),
        ("https://mail.c.test/1", "Re: the cake for Ottoline", 50),
        ("https://www.google.com/search?q=marzipan+cake+recipe", "", 2),
        ("https://www.epicurious.com/secretpath", "Epicurious", 2),
    ]
    path, report = chromium_history(tmp_path / "Ottoline", rows), tmp_path / "me.html"
    arguments = ["history", "profile", str(path), "--report", str(report)]
    main([*arguments, "--ip-service", f"{web.url}/ip"])
    assert not web.requests
    printed, page = capsys.readouterr().out, report.read_text()
    hidden = ["diabetes", "Health", "hush", "<script", "://", "Re: the"]
    own = ["marzipan", "secretpath", "bakery0.test", "&lt;script&gt;", TITLES["garden"][0]]
    for shown in (printed, page):
        assert html.unescape(shown).index("Food & Drink") < html.unescape(shown).index("Home & G")
        assert "built-in person model" in shown
        assert "owards female" in shown
        assert not [word for word in hidden + own if word in shown]
    assert "epicurious.com" in page
    assert "Ottoline" not in page
    assert report.stat().st_mode & 0o777 == 0o600

    main([*arguments, "--ip-service", f"{web.url}/ip", "--public-ip", "--show-pages"])
    assert "United States" in capsys.readouterr().out
    page = report.read_text()
    assert [word for word in (*own, *hidden, "8.8.8.8") if word in page] == own


def test_every_address_is_accounted_for(no_home, tmp_path):
    others = ["about:blank", "https://a.test/login", "https://www.bing.com/", "https://qzx.test/"]
    others += ["http://qzx.test/#top", "https://webmd.com/", "https://outlook.live.com/"]
    rows = visits_to("garden") + [(url, "", 1) for url in others]
    path = chromium_history(tmp_path / "History", rows)
    coverage = sitecensus.history.profile(path, drop="garden1.test").coverage
    assert (coverage.addresses, coverage.placed) == (19, 9)
    assert {reason.name: count for reason, count in coverage.dropped.items()} == {
        "BY_REQUEST": 3,
        "PRIVATE": 2,
        **dict.fromkeys(["NOT_A_PAGE", "SIGN_IN", "SEARCH", "DUPLICATE", "NO_SUBJECT"], 1),
    }


def test_months_hours_and_weekdays_are_local_and_need_nothing_that_windows_lacks(no_home, tmp_path):
    times = {"bakery": "2024-01-31T20:00Z", "garden": "2024-03-06T20:10Z"}
    rows = [f"{url},{title},{times[name]}" for name in times for url, title, _ in visits_to(name)]
    (tmp_path / "h.csv").write_text("\n".join(["url,title,date", *rows]))
    program = f"""
import json, sys
sys.modules |= dict.fromkeys([*{UNIX_MODULES}, "psycopg", "sqlalchemy"])
from sitecensus import cli, history
cli.main(["history", "profile", "h.csv"])
whole, part = history.profile("h.csv"), history.profile("h.csv", since="2024-03")
months = dict((interest.name, interest.months) for interest in whole.interests)
print(json.dumps([months, *whole.rhythm, [interest.name for interest in part.interests]]))"""
    environment = os.environ | {"TZ": "JST-9"}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment
    )
    months, hours, weekdays, later = json.loads(printed.splitlines()[-1])
    assert months["Food & Drink"] == {"2024-02": 1, "2024-03": 0}
    assert (hours[5], weekdays[3], later) == (24, 24, ["Home & Garden"])
    page = (tmp_path / "history-profile.html").read_text()
    assert all(words in page for words in ("February 2024 to March", "5:00 to 6:00", "Thursdays"))


def test_predicting_and_a_site_model_need_nothing_that_windows_lacks(no_home, tmp_path):
    _, visits = write_panel(tmp_path, size=2)
    program = f"""
import sys
sys.modules |= dict.fromkeys({UNIX_MODULES})
from sitecensus import history
print([history.predict({str(visits)!r}, model=m).people["p0"].status for m in (None, "starter")])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['ok', 'ok']\n"


def test_a_site_model_guesses_only_if_it_knows_gender_or_age(no_home, tmp_path):
    path = chromium_history(tmp_path / "History", visits_to("stadium"))
    result = sitecensus.history.profile(path, model="starter")
    assert result.guess.shares["gender:male"] > 0.5
    assert "age:65+" in result.guess.shares
    starter = load_starter()
    groups = tuple(f"other {group}" for group in starter.groups)
    (tmp_path / "other.zip").write_bytes(replace(starter, groups=groups).to_bytes())
    with pytest.raises(InputError, match="neither gender nor age"):
        sitecensus.history.profile(path, model=tmp_path / "other.zip")


def test_a_site_model_reads_unsupported_pages_for_a_table_but_not_for_a_report(no_home, tmp_path):
    rows = [f"p,https://{name}.test/1,{'. '.join(own)}" for name, own in TITLES.items()]
    (tmp_path / "h.csv").write_text("\n".join(["person,url,title", *rows]))
    assert sitecensus.history.predict(tmp_path / "h.csv", model="starter").people["p"].sites == 4
    assert sitecensus.history.profile(tmp_path / "h.csv", model="starter").guess.sites == 0


def test_an_empty_history_is_not_enough_to_say(no_home, tmp_path):
    path = chromium_history(tmp_path / "History", [])
    sitecensus.history.profile(path, report=tmp_path / "me.html")
    assert (tmp_path / "me.html").read_text().lower().count("not enough to say") == 3


def test_a_home_without_postgresql_is_passed_over_and_nothing_is_fetched(
    tmp_path, monkeypatch, caplog
):
    (tmp_path / "home/postgres/data").mkdir(parents=True)
    monkeypatch.setenv("SITECENSUS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("SITECENSUS_DATABASE_URL", "SITECENSUS_POSTGRES_BINARIES"):
        monkeypatch.setenv(name, "")
    path = chromium_history(tmp_path / "History", visits_to("garden"))
    assert sitecensus.history.profile(path).guess.shares
    assert "without stored data" in caplog.text
    with pytest.raises(StoreError, match="not here yet"):
        sitecensus.history.profile(path, method="best")
    assert not (tmp_path / "cache").exists()


def test_stored_pages_speak_for_untitled_visits(home, tmp_path):
    urls = [f"https://s{n}.test/x" for n in range(3)]
    store_pages(tmp_path, [(url, " ".join(TITLES["stadium"] * 3)) for url in urls])
    path = chromium_history(tmp_path / "History", [(url, "", 1) for url in urls])
    result = sitecensus.history.profile(path)
    assert [(i.name, i.pages) for i in result.interests] == [("Sports", 3)]
    assert result.guess.shares["gender:male"] > 0.5


@pytest.mark.parametrize("fetch", [False, True])
def test_a_profile_leaves_no_trace(
    home, engine, postgres, tmp_path, web, monkeypatch, capfd, fetch
):
    store_pages(tmp_path, [("https://stored.test/", "A stored page on roses and compost. " * 9)])
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as admin:
        admin.exec_driver_sql(f"alter database {engine.url.database} set log_statement = 'all'")
    engine.dispose()
    user = tmp_path / "user"
    user.mkdir()
    for name in ("HOME", "TMPDIR", "SQLITE_TMPDIR"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.chdir(user)
    local = web.url.replace("//", "//me:secret@")
    urls = [f"{local}/garden/{PLANTED}?who=me", f"{local}/stadium/two", f"{local}/garden/logout"]
    urls += [f"https://stored.test/{PLANTED}/logout", f"https://{PLANTED}.test/logout"]
    rows = [(url.replace("logout", "unsubscribe"), PLANTED, 1) for url in urls]
    path = chromium_history(tmp_path / "browser/History", rows)
    before = list(cells(engine))

    result = sitecensus.history.profile(path, fetch=fetch, allow_private=True, delay=0)

    assert list(cells(engine)) == before
    assert any(b"roses" in cell for cell in before)
    files = [p for top in (user, home, postgres) for p in top.rglob("*") if p.is_file()]
    logs = [p for p in files if postgres not in p.parents or "log" in p.name]
    assert any(b"FROM pages" in p.read_bytes() for p in logs)
    assert not [p for p in logs if PLANTED.encode() in p.read_bytes()]
    assert PLANTED not in "".join(capfd.readouterr())
    assert not {"prefect", "mlflow"} & {p.name for p in home.glob("*")}
    asked = {"/robots.txt", f"/garden/{PLANTED}", "/stadium/two"} if fetch else set()
    assert {path for path, _ in web.requests} - {"/.well-known/tdmrep.json"} == asked
    assert not any({"Cookie", "Authorization", "Referer"} & set(sent) for _, sent in web.requests)
    assert result.coverage.fetched_pages == (2 if fetch else None)


def test_fetched_text_speaks_for_an_unclear_title(no_home, tmp_path, web):
    searches = enumerate(TITLES["stadium"] * 3)
    rows = [(f"https://www.bing.com/search?q={words} {n}", "", 1) for n, words in searches]
    rows.append((f"{web.url}/stadium/two", "Welcome", 1))
    path = chromium_history(tmp_path / "History", rows)
    plain, fetched = (
        sitecensus.history.profile(path, fetch=fetch, allow_private=True, delay=0)
        for fetch in (False, True)
    )
    assert fetched.coverage.placed == plain.coverage.placed + 1


def test_fetching_keeps_to_the_address_guard(home, tmp_path, web):
    path = chromium_history(tmp_path / "History", [(f"{web.url}/garden/one", "", 1)])
    assert sitecensus.history.profile(path, fetch=True).coverage.fetched_pages == 0
    assert not web.requests


def test_private_pages_are_not_fetched(no_home, tmp_path, web):
    rows = [(f"{web.url}/garden/1", "Asthma inhalers", 1), (f"{web.url}/inbox/1", "Compost", 1)]
    path = chromium_history(tmp_path / "History", rows)
    sitecensus.history.profile(path, fetch=True, allow_private=True, delay=0)
    assert not web.requests


def test_a_report_must_be_named_as_html(no_home, tmp_path):
    with pytest.raises(InputError, match=r"me\.xlsx.*\.html"):
        sitecensus.history.profile(tmp_path / "not read", report=tmp_path / "me.xlsx")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_running_chromium_is_found_and_profiled(home, tmp_path, web):
    profile = tmp_path / "user/.config/chromium"
    rules = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch_persistent_context(
            profile, executable_path=shutil.which("chromium"), args=[rules, "--no-proxy-server"]
        )
        page, port = browser.pages[0], web.server_port
        for subject, number in product(("bakery", "arcade"), range(3)):
            page.goto(f"http://{subject}{number}.test:{port}/{subject}/{number}")
        # Chromium commits its history every ten seconds.
        for _ in range(240):
            if sum(bool(entry.title) for entry in read_history(profile / "Default")) == 6:
                break
            time.sleep(0.25)
        environment = os.environ | {"HOME": str(tmp_path / "user"), "XDG_CONFIG_HOME": ""}
        command = [SITECENSUS, "history", "profile"]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        assert "Chromium (Default): 6 pages on 6 sites" in printed
        page.goto((tmp_path / "history-profile.html").as_uri())
        assert page.locator(".cloud a").all_inner_texts() == ["Food & Drink", "Video Gaming"]
        page.set_viewport_size({"width": 320, "height": 600})
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        browser.close()
