import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.inputs.groups import parse_segment
from sitecensus.pipeline.inputs.labels import read_labels

GROUPS = ("gender:female", "gender:male", "age:18-34", "age:35+")
SHARES = [[0.6, 0.4, 0.25, 0.75], [0.2, 0.8, 0.5, 0.5]]
LAYOUTS = {
    "wide": f"site,{','.join(GROUPS)}\na.com,.6,.4,.25,.75\nb.com,.2,.8,.5,.5",
    "percentages": "URL,35 plus,Age 18–34,M,F\nhttp://www.a.com/,75,25,40,60\nB.com,50,50,80,20",
    "decimal commas": "site;% female;18-34;35+\na.com;60,0 %;0,25;0,75\nb.com;20 %;0,5;0,5",
    "counts": 'site,women,men,age_18_34,age_35_plus\na.com,"1,200",800,5,15\nb.com,2,8,5,5',
    "blank second share": "site,f,m,18-34,35+\na.com,60,,,75\nb.com,,80,50,50",
    "one count and visitors": "site,n,f count,18-34,35+\na.com,20,12,5,15\nb.com,10,2,5,5",
    "unknowns": "site,f,m,unknown,18-34,35+\na.com,30,20,50,25,75\nb.com,18,72,10,50,50",
    "trimmings": "Report\n\nsite,f,Female index,18-34,35+,Category\n,%,,%,%,\n"
    "a.com,60,120,25,75,x\nb.com,20,40,50,50,y\na.com,60,120,25,75,x\nTotal,40,,37,63,\nSource: us",
    "long": "site,attribute,group,share\na.com,Sex,F,60\na.com,Age,18 to 34,25\na.com,Age,35+,75\n"
    "b.com,Sex,Male,80\nb.com,Age,18 to 34,50\nb.com,Age,35 and over,50",
    "long without attributes": "site,segment,Audience share\na.com,Female,.6\na.com,18-34,.25\n"
    "a.com,age:35+,.75\nb.com,gender:f,.2\nb.com,18-34,.5\nb.com,35+,.5",
    "joint wide": "site,F18-34,Female 35+,18-34 men,M 35+\na.com,15,45,10,30\nb.com,0,20,50,30",
    "joint long": "Hostname,Gender,Age group,Active users\na.com,female,18-34,3\n"
    "a.com,female,35+,9\na.com,male,18-34,2\na.com,male,35+,6\nb.com,female,35+,2\n"
    "b.com,male,18-34,5\nb.com,male,35+,3",
    "cross table": "site,gender,18-34,35+\na.com,F,15,45\na.com,M,10,30\n"
    "b.com,F,0,20\nb.com,M,50,30",
    "joint under headings": ",Female,,Male,\nsite,18-34,35+,18-34,35+\n"
    "a.com,15,45,10,30\nb.com,0,20,50,30",
    "joint and direct": "site,f,f 18-34,f 35+,m 18-34,m 35+\na.com,60,15,45,10,30\n"
    "b.com,,0,20,50,30",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_labels(saved, layout):
    labels = read_labels(saved(LAYOUTS[layout]))
    assert (labels.sites, labels.groups) == (("a.com", "b.com"), GROUPS)
    assert_allclose(labels.shares, SHARES)


@given(st.lists(st.lists(st.integers(1, 999), min_size=3, max_size=3), min_size=1, max_size=5))
def test_units_and_shapes_agree(counts):
    counts = np.array(counts)
    shares = counts / counts.sum(axis=1, keepdims=True)
    sites = pd.Index([f"s{row}.test" for row in range(len(counts))], name="site")
    for values, name in (shares, "share"), (100 * shares, "percent"), (counts, "count"):
        wide = pd.DataFrame(values, sites, ["pets:cat", "pets:dog", "pets:fish"])
        long = wide.melt(var_name="group", value_name=name, ignore_index=False)
        assert_allclose(read_labels(wide.add_suffix(f" {name}")).shares, shares)
        assert_allclose(read_labels(long).shares, shares)


@pytest.mark.parametrize(
    "text",
    [
        "site,Income: Low,Income: High\na.com,30,70",
        "site,income_low,income_high\na.com,.3,.7",
        ",Income,\nsite,Low,High\na.com,30,70",
        "site,Income level,users\na.com,Low,3\na.com,High,7",
    ],
)
def test_any_attribute(saved, text):
    labels = read_labels(saved(text))
    assert labels.groups == ("income:low", "income:high")
    assert_allclose(labels.shares, [[0.3, 0.7]])


def test_gaps_visitors_and_folds(saved):
    text = "site,fold,Sample size,f,m,18-34,35+\na.com,3,40,n/a,,1,0\nb.com,,,.5,.5,,\nc.com,,,,,,"
    labels = read_labels(saved(text))
    assert_allclose(labels.shares, [[np.nan, np.nan, 1, 0], [0.5, 0.5, np.nan, np.nan]])
    assert_allclose(labels.visitors, [40, np.nan])
    assert labels.folds.tolist() == [3, -1]


def test_counts_give_the_visitors(saved):
    assert read_labels(saved(LAYOUTS["joint long"])).visitors.tolist() == [20, 10]


def test_rounded_shares_are_rescaled(saved):
    assert_allclose(read_labels(saved("site,<18,18-34,35+\na.com,33,33,33")).shares, [[1 / 3] * 3])


def test_a_small_percentage_is_not_a_fraction(saved):
    labels = read_labels(saved("site,female\na.com,0.8\nb.com,55\nc.com,40"))
    assert_allclose(labels.shares[:, 0], [0.008, 0.55, 0.4])


REFUSALS = {
    "row 3: gender of b.com: shares sum to 1.3.*likewise row 4": "site,f,m\na.com,.5,.5\n"
    "b.com,.7,.6\nc.com,.1,.1",
    "row 3: gender of b.com: shares sum to 130": "site,f,m\na.com,50,50\nb.com,70,60",
    "row 3: .* 1.2 is more than the whole": "site,f\na.com,.5\nb.com,1.2\nc.com,.3",
    "row 3: .* 120 is more than the whole": "site,f\na.com,50\nb.com,120",
    "rows 2, 3: .* sum to 0.9": "site,group,share\na.com,F,.5\na.com,M,.4",
    "row 2: age of a.com: shares sum to 0.8": "site,18-24,25-34,35+\na.com,.3,.5,",
    "row 2, column 'm': '-0.1' is negative": "site,f,m\na.com,1.1,-0.1",
    "row 3: gender:female of a.com conflicts with row 2": "site,f\na.com,.5\nwww.a.com,.6",
    "row 3: the fold of a.com conflicts with row 2": "site,f,fold\na.com,.5,1\na.com,.5,2",
    "row 2: two columns give different figures": "site,f,female\na.com,.5,.6",
    "row 3, column 'site': 'The Times' is not a domain": "site,f\na.com,.5\nThe Times,.5",
    "row 3, column 'site': '' is not a domain": "site,group,share\na.com,F,.5\n,M,.5",
    "row 2: .*may be percentages or counts": "site,visitors,f\na.com,30,12",
    "row 2: .*counts sum to 500, above the visitors": "site,visitors,f,m\na.com,30,200,300",
    "row 2: .*a count is missing": "site,f,m\na.com,300,*\nb.com,5,7",
    "row 2: .*disagree on gender:female": "site,f,f 18+,m 18+\na.com,.9,.5,.5",
    "row 2, column 'group': 'cats' names no attribute": "site,group,share\na.com,cats,1",
    "row 2, column 'fold': '1.5' is not a whole number": "site,f,fold\na.com,.5,1.5",
    "row 2: age of a.com: shares sum to 60": "site,f,m,18-24,25-34\na.com,50,50,20,40",
    "row 2: .* sum to 60, not to 1 or 100 .if they": "site,visitors,f,m\na.com,900,20,40",
    "row 2: .* sum to 200": "site,f,m\n" + "".join(f"s{n}.com,{120 + n},80\n" for n in range(5)),
    "row 2: .* sum to 205": "site,f,m\na.com,120,85\nb.com,90,108\nc.com,130,72",
    "18-24 and 18-34 overlap": "site,18-24,18-34,35+\na.com,10,30,20",
    "found no audience figures": "rank,site\n1,a.com",
    "holds no audience figures": "site,f,m\n",
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals_name_the_row_and_the_cause(saved, message):
    with pytest.raises(InputError, match=message):
        read_labels(saved(REFUSALS[message]))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Aged 65 or older", ["age:65+"]),
        ("18 — 24 years", ["age:18-24"]),
        ("age:<18", ["age:under 18"]),
        ("Sex: W", ["gender:female"]),
        ("gender:male age:25-34", ["gender:male", "age:25-34"]),
        ("M.25-34", ["gender:male", "age:25-34"]),
        ("Women's magazines", []),
        ("2023-24", []),
        ("Age group", []),
    ],
)
def test_group_names(typed, expected):
    assert [str(group) for group in parse_segment(typed)] == expected


@pytest.mark.parametrize("corpus", ["panel", "blogs"])
def test_real_labels(data_folder, corpus):
    path = data_folder / corpus / "labels.csv"
    labels, frame = read_labels(path), pd.read_csv(path)
    assert list(labels.sites) == frame["site"].tolist()
    assert_allclose(labels.shares, frame.filter(like=":"), atol=2e-4)
    assert labels.folds.tolist() == frame["fold"].tolist()
