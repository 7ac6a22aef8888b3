"""`alsobought recommend`, `similar`, `evaluate` and `report`, on synthetic shops."""

import csv
import json
import random
import re
import sys
from html.parser import HTMLParser

import pytest

from mining.cli import commands

HOSTILE = '<script>alert("cup")</script>'
SET = {"T1": "Teapot", "C1": HOSTILE, "S1": "Saucer", "J1": "Jug"}


def write(path, baskets, names):
    lines = [
        (1000 + number, sku, names[sku], f"2026-03-{1 + number % 28:02}")
        for number, basket in enumerate(baskets)
        for sku in basket
    ]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("InvoiceNo", "StockCode", "Description", "InvoiceDate"), *lines])
    return str(path)


@pytest.fixture
def shop(tmp_path):
    rng, others = random.Random(0), {f"A{n}": f"Article {n}" for n in range(600)}
    baskets = [[*SET, "POST", rng.choice(list(others))] for _ in range(40)] + [["T1"]] * 10
    baskets += [rng.sample(list(others), 3) for _ in range(500)] + [[*SET, *others]]
    rng.shuffle(baskets)
    return write(tmp_path / "orders.csv", baskets, SET | others | {"POST": "Postage"})


@pytest.fixture
def hardware(tmp_path):
    """No two products sell together twice, but disks sell with enclosures. Postage is on every order."""
    rng = random.Random(0)
    kinds = {"D": "SSD disk", "E": "Drive enclosure", "M": "Wireless mouse", "B": "Laptop bag", "C": "Cable"}
    baskets = [[f"D{n}", f"E{n}"] for n in range(60)] + [[f"{rng.choice('MBC')}{n % 60}"] for n in range(400)]
    baskets += [[f"M{n}", f"B{n}"] for n in range(60)]
    rng.shuffle(baskets)
    rows = [["order_id", "sku", "product_name", "Sorte", "price"]]
    for number, basket in enumerate([["D99"], *baskets]):
        rows += [
            [number, sku, f"{kinds[sku[0]]} {sku[1:]}", kinds[sku[0]], 10 + int(sku[1:])] for sku in basket
        ]
        rows += [[number, "SHIP", "Disk shipping fee", "SSD disk", 5]]
    with (tmp_path / "hardware.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return file.name


def listed(capsys, *arguments):
    assert commands.run([*arguments, "--format", "json"]) == 0
    return json.loads(capsys.readouterr().out)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_recommend_takes_a_name_and_explains_each_suggestion(shop, capsys):
    assert commands.run(["recommend", shop, "teapot", "--limit", "5", "--format", "json"]) == 0
    suggestions = json.loads(capsys.readouterr().out)
    assert {each["item"] for each in suggestions[:3]} == {"C1", "S1", "J1"}
    for each in suggestions[:3]:
        assert (each["name"], each["because_names"]) == (SET[each["item"]], ["Teapot"])
        assert (each["source"], each["count"], each["confidence"]) == ("rule", 40, 0.8)
    assert all(each["source"] != "rule" and each["lift"] is None for each in suggestions[3:])
    assert "POST" not in [each["item"] for each in suggestions]


def test_recommend_for_a_cart_and_for_a_mistyped_item(shop, capsys):
    assert commands.run(["recommend", shop, "T1", "C1", "J1", "--limit", "1"]) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith("Saucer [S1]  rule")
    assert commands.run(["recommend", shop, "Teapoy"]) == 1
    assert "Teapot [T1]" in capsys.readouterr().err


def test_a_product_with_no_rule_gets_inferred_partners_with_their_reason(hardware, capsys):
    first, *_ = suggestions = listed(capsys, "recommend", hardware, "D99", "--limit", "30")
    assert first["name"].startswith("Drive enclosure")
    assert (first["source"], first["count"], first["because"]) == ("inferred", None, [])
    assert re.fullmatch("at least 60 buyers of “(ssd|disk)” also bought “(drive|enclosure)”", first["reason"])
    assert "SHIP" not in [each["item"] for each in suggestions]


def test_alternatives_are_of_the_same_kind_and_carry_their_price(hardware, capsys):
    alternatives = listed(capsys, "similar", hardware, "D99", "--limit", "4", "--category-column", "Sorte")
    assert [each["item"][0] for each in alternatives] == ["D"] * 4
    assert all(each["price"] == 10 + int(each["item"][1:]) for each in alternatives)


def test_evaluation_uses_the_names_and_the_categories(hardware, capsys):
    def figures(*flags):
        found = listed(capsys, "evaluate", hardware, "--exclude-items", "SHIP", *flags)
        return found["figures"]["alsobought"]["page"]

    neither = figures("--name-column", "none")
    assert figures()["mrr"]["value"] > neither["mrr"]["value"]
    assert figures("--name-column", "none", "--category-column", "Sorte")["coverage"] > neither["coverage"]


def test_numbers_alone_give_no_alternatives(tmp_path, capsys):
    (tmp_path / "a.dat").write_text("101 102\n101 103\n102 101 104\n")
    assert commands.run(["similar", str(tmp_path / "a.dat"), "101"]) == 1
    assert "need names or categories" in capsys.readouterr().err


def test_a_bad_price_does_not_stop_a_suggestion(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("order,item,price\n1,tea,ask us\n1,cup,2\n")
    assert commands.run(["recommend", str(tmp_path / "a.csv"), "tea"]) == 0
    assert "prices were not read. Row 2, column 'price'" in capsys.readouterr().err


def test_the_report_of_a_shop_with_no_rules_tells_inferred_partners_from_bought_ones(hardware, capsys):
    assert commands.run(["report", hardware]) == 0
    text = Page(capsys.readouterr().out).text
    for heading in ("No rules yet", "Likely partners, inferred", "Alternatives", "Kinds of product"):
        assert heading in text
    assert "Bought with it" not in text


@pytest.mark.slow
def test_on_a_phone_the_report_fits_and_a_dot_is_read_by_touch(shop, tmp_path, browser):
    assert commands.run(["report", shop, "-o", str(tmp_path / "page.html")]) == 0
    page = browser.new_page(viewport={"width": 320, "height": 640}, has_touch=True, is_mobile=True)
    page.goto((tmp_path / "page.html").as_uri())
    edges = "all => all.map(each => each.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("body *", edges)) <= 320
    assert page.locator(".caption:visible").count() == 0
    page.locator(".dot").last.tap()
    assert "also hold" in page.locator(".caption:visible").inner_text()


def test_the_report_is_one_page_with_rules_bundles_and_charts(shop, capsys):
    assert commands.run(["report", shop]) == 0
    page = Page(capsys.readouterr().out)
    assert "orders.csv, 1 March 2026 to 28 March 2026" in page.text
    assert "551 orders" in page.text
    assert "80% of the orders with Teapot [T1] also hold Saucer [S1]: 40 orders" in page.text
    assert re.findall(r"Together in (\d+) orders", page.text) == ["40"]
    assert page.tags.count("figure") == 1
    assert page.text.count("Postage") == 1  # in the note that it was left out
    assert HOSTILE in page.text
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}


def test_the_report_says_so_when_nothing_is_more_than_chance(tmp_path):
    file = write(tmp_path / "orders.csv", [["T1", "S1"], ["T1", "J1"], ["S1", "J1"]], SET)
    assert commands.run(["report", file, "-o", str(tmp_path / "page.html")]) == 0
    assert "No rules yet" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_at_a_terminal_the_report_goes_to_a_file(shop, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert commands.run(["report", shop]) == 0
    assert not capsys.readouterr().out
    assert (tmp_path / "orders-report.html").read_bytes().startswith(b"<!doctype html>")


def test_the_report_never_replaces_the_orders(shop, tmp_path):
    before = (tmp_path / "orders.csv").read_bytes()
    assert commands.run(["report", shop, "--output", shop]) == 1
    assert (tmp_path / "orders.csv").read_bytes() == before
