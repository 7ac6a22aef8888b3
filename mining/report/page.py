"""The report as HTML. It has no script, and loads nothing."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np

from mining.ranking.word_rules import WordRule
from mining.ranking.word_search import LARGEST_ORDER
from mining.report import drawings
from mining.report.findings import Findings
from mining.report.wording import percent, term, times
from mining.rules import Rule

PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>What sells together: {title}</title>
<style>{style}</style>
</head>
<body>
<h1>What sells together</h1>
{body}
</body>
</html>
"""


def render(findings: Findings, title: str, notes: Iterable[str]) -> str:
    parts = [*_overview(findings, title)]
    if findings.strongest:
        parts += [*_rules(findings), *_bundles(findings)]
    else:
        parts.append(
            "<h2>No rules yet</h2><p>No products were bought together more often than chance explains. "
            "An export of a longer period may show some.</p>"
        )
    parts += [*_pages(findings), *_word_rules(findings), *_scatter(findings), *_method(findings, notes)]
    style = files("mining.report").joinpath("page.css").read_text(encoding="utf-8")
    return PAGE.format(title=escape(title), style=style, body="\n".join(parts))


def _overview(findings: Findings, title: str) -> Iterator[str]:
    baskets, period = findings.baskets, ""
    if baskets.times is not None:
        days = (datetime.fromtimestamp(time, UTC) for time in baskets.times[[0, -1]])
        period = ", " + " to ".join(dict.fromkeys(f"{day.day} {day:%B %Y}" for day in days))
    tiles = {
        "orders": f"{len(baskets):,}",
        "products sold": f"{np.count_nonzero(baskets.item_counts()):,}",
        "of orders hold several products": percent(float(np.mean(np.diff(baskets.starts) > 1))),
        "rules that are more than chance": f"{findings.rule_count:,}",
    }
    yield f'<p class="quiet">{escape(title)}{period}</p><div class="tiles">'
    yield from (f"<p><b>{figure}</b> {meaning}</p>" for meaning, figure in tiles.items())
    yield "</div>"
    if (rates := findings.hit_rates) and rates.page is not None and rates.bestsellers is not None:
        yield (
            "<p>In a trial on the newest orders, ten suggestions for one product of an order held a hidden "
            f"second one <b>{rates.page:.0%}</b> of the time. The ten bestsellers held it "
            f"{rates.bestsellers:.0%} of the time. Both figures give less weight to what sells anyway.</p>"
        )


def _rules(findings: Findings) -> Iterator[str]:
    names = findings.baskets.names
    yield (
        '<h2>The strongest rules</h2><p class="quiet">First come those with the most orders beyond what '
        "chance would give. No product is listed more than twice.</p>"
        f"{drawings.legend()}<table><thead><tr><th>Orders with</th><th>also hold</th><th>how often</th>"
        "<th>times the usual rate</th><th>orders with all</th></tr></thead><tbody>"
    )
    for rule in findings.strongest:
        given, then = (_products(sorted(side), names) for side in (rule.antecedent, rule.consequent))
        yield _row(given, then, rule, "orders")
    yield "</tbody></table>"


def _bundles(findings: Findings) -> Iterator[str]:
    if findings.bundles:
        yield '<h2>Bundles to offer</h2><p class="quiet">Offer each on the page of its first product.</p>'
        yield '<div class="bundles">'
        for items, count, first_count in findings.bundles:
            yield (
                f'<article>{_products(items, findings.baskets.names)}<p class="quiet">Together in '
                f"<b>{count:,} orders</b>, {percent(count / first_count)} of the first product's.</p>"
                "</article>"
            )
        yield "</div>"


def _scatter(findings: Findings) -> Iterator[str]:
    if not (shown := len(findings.plotted)):
        return
    yield (
        '<h2>How common, and how reliable</h2><p class="quiet">Each dot is a rule: tap it or point at it to '
        "read it. The best are high and to the right."
        + f" These are the {shown} strongest." * (shown < findings.rule_count)
        + f"</p>{drawings.legend()}{drawings.scatter(findings.plotted, findings.baskets.names)}"
    )


def _word_rules(findings: Findings) -> Iterator[str]:
    if not findings.word_rules:
        return
    yield (
        '<h2>Kinds of product that sell together</h2><p class="quiet">These rules are between categories and '
        "the words in names, so they help to suggest products that have hardly sold. They are counted in "
        f"recent orders of up to {LARGEST_ORDER} products.</p>"
        "<table><thead><tr><th>Buyers of</th><th>also bought</th><th>how often</th>"
        "<th>times the usual rate</th><th>buyers of both</th></tr></thead><tbody>"
    )
    for rule in findings.word_rules:
        given, then = (f'<span class="product"><bdi>{escape(term(side))}</bdi></span>' for side in rule[:2])
        yield _row(given, then, rule, "buyers")
    yield "</tbody></table>"


def _row(given: str, then: str, rule: Rule | WordRule, counted: str) -> str:
    return (
        f"<tr><td>{given}</td><td>{then}</td><td>{drawings.bar(rule)} {percent(rule.confidence)}</td>"
        f'<td data-unit="the usual rate">{times(rule.lift)}</td>'
        f'<td data-unit="{counted}">{rule.count:,}</td></tr>'
    )


def _pages(findings: Findings) -> Iterator[str]:
    if not findings.pages:
        return
    names = findings.baskets.names

    def listed(heading: str, notes: Mapping[Any, str]) -> str:
        entries = (
            f'<li>{_products([item], names)}<span class="quiet">{notes[item]}</span></li>' for item in notes
        )
        return f"<h4>{heading}</h4><ul>{''.join(entries)}</ul>" if notes else ""

    yield (
        '<h2>What to show beside a product</h2><p class="quiet">These are some of the bestsellers. Where a '
        "product has few rules, likely partners are inferred from names, categories and sales.</p>"
        '<div class="pages">'
    )
    for page in findings.pages:
        bought = {
            item: f"{drawings.bar(rule)} in {percent(rule.confidence)} of its orders, "
            f"{times(rule.lift)} the usual rate"
            for rule in page.rules
            for item in rule.consequent
        }
        yield f"<article><h3>{_products([page.item], names)}</h3>"
        yield listed("Bought with it", bought)
        yield listed("Likely partners, inferred", {item: escape(why) for item, why in page.inferred.items()})
        yield listed("Alternatives", dict.fromkeys(page.alternatives, "")) + "</article>"
    yield "</div>"


def _method(findings: Findings, notes: Iterable[str]) -> Iterator[str]:
    yield '<h2>How this was made</h2><ul class="quiet">'
    yield from (f"<li>{escape(note)}</li>" for note in notes)
    if findings.oversize_baskets:
        yield f"<li>Wholesale orders left out of the rules: {findings.oversize_baskets:,}.</li>"
    yield (
        "<li>A rule is kept only if neither its products' popularity nor the size of their orders explains "
        "it. It shows what was bought together, not that suggesting it will sell more.</li></ul>"
    )


def _products(items: Iterable[Any], names: Mapping[Any, str]) -> str:
    def product(item: Any) -> str:
        name = names.get(item) or item
        sku = f" <small>{escape(str(item))}</small>" if name != item else ""
        return f'<span class="product"><bdi>{escape(str(name))}</bdi>{sku}</span>'

    return "".join(map(product, items))
