import pytest

from sitecensus.service.pasted import read_pasted


@pytest.mark.parametrize(
    "text",
    [
        "a.test\r\n\r\n b.test \n",
        "a.test, b.test;a.test",
        "a.test,b.test",
        "Rank,Domain\n1,a.test\n2,b.test",
        '1.\t"a.test"\t12.5%\n2.\t"b.test"\t3%',
    ],
)
def test_lists_as_people_paste_them(text):
    assert read_pasted(text) == (["a.test", "b.test"], [])


def test_a_comma_in_an_address_stays():
    found = read_pasted("https://a.test/0,1518,00.html,https://b.test/, c.test/sport/,d.test/news/")
    assert found.entries == [
        "https://a.test/0,1518,00.html",
        "https://b.test/",
        "c.test/sport/",
        "d.test/news/",
    ]


def test_nothing_is_dropped_in_silence():
    assert read_pasted("a.test btest\nthe other site") == (["a.test", "the other site"], ["btest"])
