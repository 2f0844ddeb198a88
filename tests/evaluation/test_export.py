"""Tables as CSV, Markdown and LaTeX."""

import csv
import html
import io
import re

import pytest
from markdown_it import MarkdownIt

from kortti import KorttiError
from kortti.support.errors import printable
from kortti_training.evaluation.export import Mean, Table

ODD = [
    *("=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", 'a;=1;"=2', 'a,"b"'),
    *("a|b", "a\\|b", "a\nb", "<script>x</script>", "&amp;", "![x](y)", "[x]: y", "<!-- x"),
    *("*a*", "_a_", "__init__", "`a`", "~~a~~", "$a$", "a\\", "hyvä", "a\udce9"),
]


def table_of(*texts):
    rows = [[text, -3, Mean(-1.5, (-2.0, -1.0))] for text in texts]
    return Table([f"Of {texts[0]}"], [texts[0], "N", "Score"], rows, {"Set": texts[0]})


@pytest.mark.parametrize("text", ODD, ids=ascii)
def test_no_cell_is_a_formula_and_negative_numbers_stay_numbers(text):
    written = table_of(text).csv()
    header, row = csv.reader(io.StringIO(written))
    assert row[1:5] == ["-3", "-1.5", "-2.0", "-1.0"]
    assert header[0] == row[0] == row[5] and row[0].replace("'", "") == printable(text)
    assert not any(re.match(r'[\s"]*[-=+@＝]', part) for part in row[0].split(";"))


@pytest.mark.parametrize("text", ODD, ids=ascii)
def test_markdown_shows_text_as_it_is(text):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(table_of(text).markdown())
    cells = re.findall(r"<(?:t[hd]|p)\b[^>]*>(.*)</", page)
    plain = printable(text).strip()
    assert not any("<" in cell for cell in cells)
    caption, *rest = map(html.unescape, cells)
    assert caption == f"Of {printable(text)}"
    assert rest == [plain, "N", "Score", plain, "-3", "-1.50 ± 0.50"]


def test_plain_names_stay_readable_and_addresses_are_no_links():
    assert "| ppo.learning_rate=1e-3 search:64 |" in (
        table_of("ppo.learning_rate=1e-3 search:64").markdown()
    )
    assert not re.search(r"://|www\.", table_of("http://a.example www.a.example").markdown())


def test_latex_has_no_special_of_the_user():
    rows = [["[a] *b --c", 1e-05, Mean(None)], ["\\input{x}$&#^_%~<>|\n", -3, Mean(0.5, (0, 1))]]
    lines = Table(["Of 5%\nx"], ["a_b", "N", "Score"], rows).latex().splitlines()
    assert lines[1:] == [
        r"% Of 5\%\textbackslash{}nx",
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"a\_b & N & Score \\",
        r"\midrule",
        r"{[}a] {*}b -{}-c & $1 \times 10^{-5}$ & -- \\",
        r"\textbackslash{}input\{x\}\$\&\#\textasciicircum{}\_\%\textasciitilde{}\textless{}"
        r"\textgreater{}\textbar{}\textbackslash{}n & $-3$ & $+0.50 \pm 0.50$ \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.MD", "new/t.tex"])
def test_a_table_replaces_only_a_table(tmp_path, name):
    file = tmp_path / name
    table_of("first").save(file)
    table_of("hyvä").save(file)
    table_of("hyvä").save(file)
    assert "hyvä" in file.read_text("utf-8") and "first" not in file.read_text("utf-8")
    assert file.read_bytes().startswith(b"\xef\xbb\xbf") == name.endswith("csv")
    paper = "My paper\n" + file.read_text("utf-8")
    file.write_text(paper, "utf-8")
    with pytest.raises(KorttiError, match="choose another name"):
        table_of("a").save(file)
    assert file.read_text("utf-8") == paper
