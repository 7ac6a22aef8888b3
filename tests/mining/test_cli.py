import csv
import io
import json
import random
import re
import subprocess
import sys

import pytest

from mining.cli import commands
from mining.spreadsheet import safe_cell


@pytest.fixture
def orders(tmp_path):
    def write(baskets=(("tea", "cup"), ("tea", "cup"), ("tea",), ("jam",))):
        with (tmp_path / "orders.csv").open("w", newline="", encoding="utf-8") as file:
            lines = [(number, item) for number, basket in enumerate(baskets, 1) for item in basket]
            csv.writer(file).writerows([("order_id", "product"), *lines])
        return str(file.name)

    return write


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert commands.run([str(argument) for argument in arguments]) == status
        return capsys.readouterr()

    return run


def test_json_has_seven_fields_and_null_for_infinite_conviction(run, orders):
    printed = run("rules", orders(), "--min-support", 0.5, "--min-confidence", 0.9, "--format", "json")
    assert json.loads(printed.out) == [
        {
            "antecedent": ["cup"],
            "consequent": ["tea"],
            "count": 2,
            "support": 0.5,
            "confidence": 1,
            "lift": 4 / 3,
            "conviction": None,
        }
    ]
    assert "Read 4 baskets of 3 items" in printed.err
    assert "Found 1 rule." in printed.err


def test_table(run, orders):
    assert run("rules", orders(), "--sort", "confidence").out.splitlines() == [
        "antecedent  consequent  count  support  confidence   lift  conviction",
        "cup         tea             2   0.5000       1.000  1.333         inf",
        "tea         cup             2   0.5000      0.6667  1.333       1.500",
    ]


def test_filters_limit_and_more_measures(run, orders):
    [rule] = json.loads(
        run("rules", orders(), "--consequent-has", "cup", "--all-measures", "--format", "json").out
    )
    assert (rule["consequent"], rule["jaccard"]) == (["cup"], 2 / 3)
    printed = run(
        "itemsets", orders(), "--min-count", 1, "--kind", "maximal", "--limit", 1, "--format", "csv"
    )
    assert list(csv.reader(io.StringIO(printed.out))) == [
        ["items", "count", "support"],
        ["cup, tea", "2", "0.5"],
    ]
    assert "Found 2 itemsets." in printed.err


@pytest.mark.parametrize(("format", "lines"), [("table", 0), ("csv", 1), ("json", 2)])
def test_no_rules_is_no_error(run, orders, format, lines):
    printed = run("rules", orders(), "--min-support", 1, "--format", format)
    assert len(printed.out.splitlines()) == lines
    assert "Lower --min-support" in printed.err


def test_orders_of_one_product_are_not_blamed_on_the_support(run, orders):
    printed = run("rules", orders([["tea"], ["cup"], ["tea"]]))
    assert "No order holds two products" in printed.err
    assert "Lower" not in printed.err


def test_what_is_left_out_is_counted_in_lines(run, tmp_path):
    (tmp_path / "a.csv").write_text("order,sku,status\n1,a,paid\n2,a,cancelled\n2,b,cancelled\n")
    assert "Left out 2 lines: order cancelled." in run("rules", tmp_path / "a.csv").err


def test_names_stay_text(run, orders):
    file = orders([["=1+1", "tea, green"], ["\x1b[2Jjam", "茶"]])
    rows = list(csv.DictReader(io.StringIO(run("rules", file, "--format", "csv").out)))
    assert {"'=1+1", '"tea, green"', "茶"} < {row["antecedent"] for row in rows}
    assert "\x1b" not in run("rules", file).out


@pytest.mark.parametrize("text", ["=1", "+1", "-1", "@a", "\t=1", "\r=1", " =1", "＝1"])
def test_formulas_are_disarmed(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-support", 0], "--min-support must be a number above 0 and at most 1"),
        (["--min-confidence", 50], "--min-confidence must be"),
        (["--min-support", 0.1, "--min-count", 2], "either --min-support or --min-count"),
        (["--max-itemsets", 1], "raise --max-itemsets"),
        (["--antecedent-has", "top_k"], "--antecedent-has names 'top_k'"),
        (["--limit", -1], "--limit must be"),
    ],
)
def test_errors_name_the_flag(run, orders, flags, message):
    printed = run("rules", orders(), *flags, status=1)
    assert message in printed.err
    assert not printed.out


def test_a_missing_file(run, tmp_path):
    assert "nowhere.csv" in run("rules", tmp_path / "nowhere.csv", status=1).err


@pytest.mark.slow
def test_a_closed_pipe_is_no_error(orders):
    command = [sys.executable, "-m", "mining", "rules", orders([list("abcdefghijkl")]), "--min-count", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("antecedent")
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 0


def test_groceries(run, data_dir):
    flags = ["--min-support", 0.007, "--min-confidence", 0.5, "--min-lift", 3, "--format", "json"]
    rules = json.loads(run("rules", data_dir / "groceries.csv", *flags).out)
    assert [(rule["count"], rule["support"]) for rule in rules] == [(n, n / 9835) for n in (102, 69, 121)]


@pytest.fixture
def shop(tmp_path):
    """A day of a shop with names, postage and five wholesale orders. Teapots and cups sell together."""
    rng = random.Random(0)
    names = {f"A{n}": f"Article {n}" for n in range(300)} | {"T1": "Teapot", "C1": "Cup, <i>blue</i>"}
    names |= {"S1": "Saucer", "S2": "Spoon", "S3": "Spoon", "POST": "Postage"}
    baskets = [list(names)[:120]] * 5 + [["T1", "C1", "S1", "POST"]] * 30 + [["S2", "S3"]] * 4
    baskets += [rng.sample(list(names)[:300], 2) for _ in range(200)]
    rng.shuffle(baskets)
    with (tmp_path / "shop.csv").open("w", newline="") as file:
        lines = [(n, sku, names[sku]) for n, basket in enumerate(baskets, 1000) for sku in basket]
        csv.writer(file).writerows([("InvoiceNo", "StockCode", "Description"), *lines])
    return file.name


def test_no_options_give_a_short_list_by_name_without_charges(run, shop):
    printed = run("rules", shop)
    _, *lines = printed.out.splitlines()
    assert len(lines) == 30
    assert all("[T1]" in line or "Saucer [S1]" in line for line in lines[:6])
    assert "POST" not in printed.out
    assert "Left out as charges: Postage [POST]" in printed.err


def test_the_defaults_that_were_said_give_the_same_list(run, orders):
    file = orders([[f"tea {n}", f"cup {n}"] for n in range(20)] * 6)
    printed = run("rules", file)
    flags = re.search("chosen: (.*)", printed.err)[1].split()
    assert "--max-fdr" in flags
    assert run("rules", file, *flags).out == printed.out != ""


def test_too_few_orders_to_rule_out_chance_is_said(run, orders):
    assert "as hints" in run("rules", orders()).err


def test_wholesale_orders_shorten_the_default_length(run, shop):
    printed = run("itemsets", shop, "--format", "csv")
    assert "--min-count 5 --max-length 2\n" in printed.err
    assert len(printed.out.splitlines()) > 120 * 119 / 2


def test_programs_get_skus_and_names_apart(run, shop):
    flags = ["--min-count", 9, "--antecedent-has", "teapot", "--consequent-has", "C1", "--max-length", 2]
    [rule] = json.loads(run("rules", shop, *flags, "--format", "json").out)
    assert (rule["antecedent"], rule["antecedent_names"]) == (["T1"], ["Teapot"])
    [row] = csv.DictReader(io.StringIO(run("rules", shop, *flags, "--format", "csv").out))
    assert (row["consequent"], row["consequent_names"]) == ("C1", '"Cup, <i>blue</i>"')


@pytest.mark.parametrize(
    ("text", "advice"), [("spoon", r"several items.*Spoon \[S2\], Spoon \[S3\]"), ("tepot", r"Teapot \[T1\]")]
)
def test_an_unclear_name_gets_the_likely_items(run, shop, text, advice):
    assert re.search(advice, run("rules", shop, "--antecedent-has", text, status=1).err)


def test_evaluate_is_a_subcommand(run, orders):
    file = orders([["tea", "cup"], ["jam", "bread"]] * 50)
    assert "hit" in run("evaluate", file).out.lower()
