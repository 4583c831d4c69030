import csv
import json
import lzma
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pytest

from sitecensus import history
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.history.records import Entry
from sitecensus.pipeline.inputs.browsers import json_exports
from sitecensus.pipeline.inputs.browsers.discovery import find_profiles
from sitecensus.pipeline.inputs.browsers.reader import load_history, read_history
from tests.pipeline.history.samples import chromium_history, visits_to

NOON = datetime(2024, 3, 15, 12, tzinfo=UTC)
URL = "https://a.test/"


def untimed(path):
    return [entry._replace(times=()) for entry in read_history(path)]


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def add_rows(database, first, count):
    rows = [(f"https://a.test/{n}", "x" * 300) for n in range(first, first + count)]
    database.executemany("insert into urls values (null, ?, ?, 1, 0, 0)", rows)


@pytest.mark.parametrize("mode", ["wal", "delete", "truncate", "persist"])
def test_a_locked_database_reads_as_of_its_last_commit(tmp_path, mode):
    path = chromium_history(tmp_path / "History", [])
    with closing(sqlite3.connect(path)) as browser:
        browser.executescript(
            f"pragma locking_mode = exclusive; pragma journal_mode = {mode}; pragma cache_size = 2"
        )
        add_rows(browser, 0, 200)
        browser.commit()
        # So small a cache spills this unfinished transaction to the disk.
        browser.execute("update urls set title = 'unfinished'")
        add_rows(browser, 200, 500)
        before = contents(tmp_path)
        entries = read_history(path)
        assert contents(tmp_path) == before
    assert [entry.title for entry in entries] == ["x" * 300] * 200


def test_a_torn_or_stale_end_of_the_wal_is_ignored(tmp_path):
    path = chromium_history(tmp_path / "History", [])
    with closing(sqlite3.connect(path)) as browser:
        browser.execute("pragma journal_mode = wal")
        add_rows(browser, 0, 300)
        browser.commit()
        browser.execute("pragma wal_checkpoint(restart)")
        browser.execute("delete from urls where id = 1")
        browser.commit()
        assert len(read_history(path)) == 299
        wal = bytearray((tmp_path / "History-wal").read_bytes())
        wal[100] ^= 1
        (tmp_path / "copy").write_bytes(path.read_bytes())
        (tmp_path / "copy-wal").write_bytes(wal)
    assert len(read_history(tmp_path / "copy")) == 300


SCHEMAS = {
    "old chromium": f"""
        create table urls (id, url, title); insert into urls values (1, '{URL}', 'A');
        create table visits (url, visit_time);
        insert into visits values (1, 1), (1, 13354977600000000)""",
    "old firefox": f"""
        create table moz_places (id, url, title, visit_count, typed);
        insert into moz_places values (1, '{URL}', 'A', 2, 0), (2, 'https://b.test', '', 0, 0);
        create table moz_historyvisits (place_id, visit_date);
        insert into moz_historyvisits values (1, 1710504000000000)""",
    "safari": f"""
        create table history_items (id, url, visit_count);
        insert into history_items values (1, '{URL}', 2);
        create table history_visits (history_item, visit_time, title);
        insert into history_visits values (1, 5, 'A'), (1, 732196800.0, null)""",
}


@pytest.mark.parametrize("schema", SCHEMAS)
def test_each_family_keeps_its_own_clock(tmp_path, schema):
    with closing(sqlite3.connect(tmp_path / "file")) as database:
        database.executescript(SCHEMAS[schema])
    assert untimed(tmp_path / "file") == [Entry(URL, "A", 2, 0, NOON)]


def test_takeout_reads_loose_or_from_its_archive(tmp_path):
    visits = [
        {"url": URL, "title": "A", "time_usec": 1710504000000000, "page_transition": "TYPED"},
        {"url": URL, "title": "Older", "time_usec": 1610504000000000},
    ]
    loose = tmp_path / "History.json"
    loose.write_text(json.dumps({"Browser History": visits}))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as zipped:
        zipped.writestr("Takeout/Chrome/Extensions.json", "{}")
        zipped.write(loose, "Takeout/Chrome/Verlauf.json")
    with tarfile.open(tmp_path / "t.tgz", "w:gz") as tarred:
        tarred.add(loose, "Takeout/Chrome/History.json")
    for path in (loose, tmp_path / "t.zip", tmp_path / "t.tgz", tmp_path):
        assert untimed(path) == [Entry(URL, "A", 2, 1, NOON)]


def test_firefox_frames_downloads_reloads_and_hidden_hops_are_not_visits(tmp_path):
    with closing(sqlite3.connect(tmp_path / "places.sqlite")) as database:
        database.executescript(f"""
            create table moz_places (id, url, title, visit_count, hidden);
            insert into moz_places values (1, '{URL}', 'A', 2, 0), (2, 'http://hop.test', '', 1, 1),
                (3, 'https://frame.test', '', 0, 0), (4, 'https://file.test', '', 0, 0);
            create table moz_historyvisits (place_id, visit_date, visit_type);
            insert into moz_historyvisits values (1, 1.7e15, 1), (1, 1.71e15, 5), (1, 1.72e15, 9),
                (2, 1.7e15, 2), (3, 1.7e15, 8), (4, 1.7e15, 7)""")
    (entry,) = read_history(tmp_path)
    assert (entry.url, entry.visits, entry.times) == (URL, 2, (1.7e9, 1.71e9))


AT = 1710504000
WRAPPED = "https://www.google.com/url?q=https%3A%2F%2Fa.test%2F&usg=x"
ACTIVITY = [
    {"title": "Visited A", "titleUrl": WRAPPED, "time": "2024-03-15T12:00:00.000Z"},
    {"title": "A aufgerufen", "titleUrl": URL, "time": "2024-03-14T12:00:00Z"},
    {"title": "Used an app", "products": ["Android"]},
    {"title": "Watched B", "titleUrl": "https://b.test", "details": [{"name": "From Google Ads"}]},
]
SAFARI = {
    "metadata": {"data_type": "history"},
    "history": [
        {"url": "http://hop.test", "time_usec": 1, "visits_count": 2, "destination_url": URL},
        {"url": URL, "title": "A", "time_usec": AT * 10**6, "visits_count": 2},
    ],
}
EXPORTS = {
    "takeout": {
        "Browser History": [
            {"url": URL, "title": "A", "time_usec": AT * 10**6, "page_transition": transition}
            for transition in ("LINK", "RELOAD", "AUTO_SUBFRAME", "FORM_SUBMIT")
        ]
    },
    "safari": SAFARI,
    "my activity": ACTIVITY,
    "an address a record": [{"url": URL, "title": "A", "lastVisitTime": AT * 1e3, "visitCount": 2}],
    "a visit a record": [
        {"url": URL, "title": "A", "visitTime": time * 1e3, "visitCount": 2, "transition": "link"}
        for time in (AT, AT - 9)
    ],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("export", EXPORTS)
def test_json_exports(tmp_path, export, encoding):
    (tmp_path / "h.json").write_text(json.dumps(EXPORTS[export], indent=1), encoding=encoding)
    assert untimed(tmp_path / "h.json") == [Entry(URL, "A", 2, 0, NOON)]


def test_a_bundles_profiles_add_up_and_my_activity_adds_only_what_is_new(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as zipped:
        zipped.writestr("Export/Passwörter.csv", "Title,URL,Password\nB,https://b.test,x\n")
        zipped.writestr("Export/Verlauf.json", json.dumps(SAFARI))
        zipped.writestr("Export/Verlauf - Arbeit.json", json.dumps(SAFARI))
        zipped.writestr("Aktivitäten.json", json.dumps([*ACTIVITY, {"titleUrl": "https://c.test"}]))
        zipped.extractall(tmp_path / "unpacked")
    for path in (tmp_path / "export.zip", tmp_path / "unpacked"):
        assert {e.url: e.visits for e in read_history(path)} == {URL: 4, "https://c.test": 1}


def test_a_bundles_files_share_one_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(json_exports, "MAX_JSON_BYTES", len(json.dumps(SAFARI)) * 2)
    for name in "ab":
        (tmp_path / f"{name}.json").write_text(json.dumps(SAFARI))
    assert read_history(tmp_path)[0].visits == 4
    (tmp_path / "c.json").write_text(json.dumps(SAFARI))
    with pytest.raises(InputError, match="more than the limit"):
        read_history(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        f"name,url,username,password\nA,{URL},me,hunter2\n",
        f"folder,name,login_uri,login_username,login_password\n,A,{URL},me,hunter2\n",
        f"url,user,pass\n{URL},me,hunter2\n",
        f"URL,Password (plain)\n{URL},hunter2\n",
        f"Compte;Site;Mot de passe\nA;{URL};hunter2\n",
        f"URL\tЛогин\tПароль\n{URL}\tme\thunter2\n",
        json.dumps([{"url": URL, "Password": "hunter2"}]),
        json.dumps([{"url": URL, "logins": [{"user": "me", "password": "hunter2"}]}]),
    ],
)
def test_a_table_with_passwords_is_never_read(tmp_path, text):
    (tmp_path / "logins").write_text(text)
    with pytest.raises(InputError, match="password column") as refusal:
        read_history(tmp_path / "logins")
    assert "hunter2" not in str(refusal.value)
    if not text.startswith("["):
        with zipfile.ZipFile(tmp_path / "both.zip", "w") as zipped:
            zipped.writestr("logins.csv", text)
            zipped.writestr("history.csv", "url\nhttps://b.test\n")
        assert read_history(tmp_path / "both.zip") == [Entry("https://b.test")]


@pytest.mark.parametrize(
    "text",
    [
        f"url,title,visits,last_visit\n{URL},A,2,2024-03-15T13:00:00+01:00\n",
        f"My history\n\nTitle;URL;Visit Count;Last Visit\n\nA;{URL};2;15.03.2024 12:00\n",
        f"\ufeffurl\ttitle\ttimestamp\n{URL}\tA\t1710504000000\n{URL}\tA\t1610504000\n",
        f"url,title,visitCount,date,transition\n{URL},A,2,3/15/2024 12:00,link\n{URL},A,2,,typed\n",
        f"url,title,visits,date\n{URL},A,2,Fri Mar 15 2024 13:00:00 GMT+0100 (CET)\n",
        f"date,time,title,url,visitCount\n3/15/2024,12:00:00,A,{URL},2\n",
        f'{{"url": "{URL}", "title": "A"}}\n{{"url": "{URL}", "last_visit": "2024-03-15T12:00"}}\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "h.csv").write_text(text)
    assert untimed(tmp_path / "h.csv") == [Entry(URL, "A", 2, 0, NOON)]


def test_a_bare_list_and_an_ambiguous_date(tmp_path):
    (tmp_path / "h.txt").write_text(f"{URL}\nb.test/page\n")
    assert read_history(tmp_path / "h.txt") == [Entry(URL), Entry("b.test/page")]
    (tmp_path / "h.csv").write_text(f"url,date\n{URL},3/4/2024\n")
    assert read_history(tmp_path / "h.csv") == [Entry(URL)]
    (tmp_path / "h.csv").write_text(f"url,date\n{URL},3/15/2024 12:00 CST\n")
    assert read_history(tmp_path / "h.csv") == [Entry(URL)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"SQLite format 3\0" + b"x" * 5000, "damaged database"),
        (b'{"Browser History": [', "line 1: is not valid JSON"),
        (b'{"Browser History": [{}]}', "visit 1: has no url"),
        (b'{"bookmarks": []}', "no list of visits"),
        (b'[{"url": "a.test", "visitCount": "many"}]', "visit 1: has a count"),
        (b'<html><div class="mdl-grid">', "choose JSON"),
        (b"url,visits\nhttps://a.test,many\n", "row 2"),
        (b"name,size\nx,1\n", "no column named 'url'"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, data, cause):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(InputError, match=f"bad.*{cause}"):
        read_history(tmp_path / "bad")


def test_a_compressed_database_is_read(tmp_path):
    chromium_history(tmp_path / "History", [(URL, "A", 2)])
    (tmp_path / "History.xz").write_bytes(lzma.compress((tmp_path / "History").read_bytes()))
    assert untimed(tmp_path / "History.xz") == untimed(tmp_path / "History") != []


@pytest.mark.parametrize(
    ("platform", "path", "browser"),
    [
        ("linux", ".config/google-chrome-beta/Profile 2/History", "Chrome"),
        ("linux", "snap/chromium/common/chromium/Default/History", "Chromium"),
        ("linux", "snap/firefox/common/.mozilla/firefox/a.default/places.sqlite", "Firefox"),
        ("linux", ".config/mozilla/firefox/a.default/places.sqlite", "Firefox"),
        ("linux", ".var/app/com.brave.Browser/config/BraveSoftware/B/Default/History", "Brave"),
        ("linux", ".zen/a.default/places.sqlite", "Zen"),
        ("darwin", "Library/Safari/History.db", "Safari"),
        ("darwin", "Library/Safari/Profiles/1234/History.db", "Safari"),
        ("darwin", "Library/Application Support/Firefox/Profiles/a/places.sqlite", "Firefox"),
        ("darwin", "Library/Application Support/com.operasoftware.Opera/History", "Opera"),
        ("win32", "AppData/Local/Microsoft/Edge/User Data/Default/History", "Edge"),
        ("win32", "AppData/Local/Vivaldi/User Data/Default/History", "Vivaldi"),
        ("win32", "AppData/Roaming/Waterfox/Profiles/a/places.sqlite", "Waterfox"),
    ],
)
def test_profiles_are_found(tmp_path, platform, path, browser):
    chromium_history(tmp_path / path, [])
    (found,) = find_profiles(tmp_path, platform, {})
    assert (found.browser, found.path) == (browser, tmp_path / path)


def test_a_broken_profile_is_named_and_the_others_are_joined(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    with pytest.raises(InputError, match="holds no browser history"):
        load_history(None)
    chromium_history(tmp_path / ".config/chromium/Default/History", [(URL, "A", 2)])
    chromium_history(tmp_path / ".config/vivaldi/Default/History", [(URL, "A", 3)])
    broken = chromium_history(tmp_path / ".config/opera/History", visits_to("garden"))
    broken.write_bytes(broken.read_bytes()[:200])
    entries, sources, (problem,) = load_history(None)
    assert (entries[0].visits, sources) == (5, ["Chromium (Default)", "Vivaldi (Default)"])
    assert problem.startswith("Opera")
    assert load_history(None, "VIVALDI").entries[0].visits == 3


def test_export_is_unfiltered_private_and_reads_back(tmp_path):
    rows = [("https://www.google.com/search?q=x", "=1+1", 1), (f"{URL}login", "In", 2)]
    path = chromium_history(tmp_path / "History", [*rows, ("chrome://newtab/", "", 1)])
    history.export(path, output=tmp_path / "h.csv")
    assert (tmp_path / "h.csv").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "h.csv").read_text().splitlines()[:2] == [
        "url,title,visits,last_visit",
        "https://www.google.com/search?q=x,'=1+1,1,2025-08-18T14:13:20+00:00",
    ]
    assert read_history(tmp_path / "h.csv")[1] == read_history(path)[1]
    with pytest.raises(InputError, match="is the history itself"):
        history.export(tmp_path / "h.csv", output=tmp_path / "h.csv")


def test_real_databases(histories):
    with (histories / "counts.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            entries = read_history(histories / row["file"])
            assert entries
            assert all(2020 <= entry.last_visit.year <= 2027 for entry in entries)
            if row["family"].startswith(("chromium", "safari")):
                assert len(entries) == int(row["url_rows"])
    in_wal_too = read_history(histories / "current/firefox-153esr")
    assert sum(entry.visits for entry in in_wal_too) == 4
    for home, platform in (("Linux", "linux"), ("Darwin", "darwin"), ("Windows", "win32")):
        files = {path for path in (histories / "homes" / home).rglob("*") if path.is_file()}
        assert {p.path for p in find_profiles(histories / "homes" / home, platform, {})} == files
