import asyncio
import re

import pytest
from django.db import connection, transaction
from django.db.models import Q, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Concat
from django.template import Context, Engine, RequestContext, TemplateSyntaxError

from recommendations import decisions
from recommendations.serving.preview import preview
from recommendations.serving.wording import groups_of
from shop.models import Country, Product
from tests.children import ROOT

TAGS = ["{% also_bought it %}", "{% bought_together it %}", "{% get_also_bought it as s %}{{ s|join:'' }}"]


def engine(folders=()):
    """With the plugin's own templates, not the demo's."""
    libraries = {
        "recommendations": "recommendations.templatetags.recommendations",
        "cache": "django.templatetags.cache",
        "i18n": "django.templatetags.i18n",
    }
    return Engine(dirs=[*folders, ROOT / "recommendations/templates"], libraries=libraries)


def render(source, it, folders=()):
    return engine(folders).from_string("{% load recommendations %}" + source).render(Context({"it": it}))


@pytest.mark.parametrize("tag", TAGS)
def test_an_empty_shop_renders_nothing(db, tag, caplog):
    assert render(tag, 1) == ""
    assert not caplog.records


def test_bestsellers_are_never_called_also_bought(tea_shop):
    bought, popular = render("{% also_bought it limit=5 %}", tea_shop["tea"]).split("Popular in the shop")
    assert "Customers also bought" in bought
    assert "honey" in bought
    assert "bread" in popular
    assert "also bought" not in render("{% also_bought it %}", tea_shop["soap"])


def test_nor_is_a_pin(tea_shop):
    decisions.pin(tea_shop["soap"], tea_shop["mug"])
    html = render("{% also_bought it %}", tea_shop["soap"])
    assert "Our pick" in html
    assert "also bought" not in html


def test_a_cart_says_why(tea_shop):
    assert "Because you have bread" in render("{% also_bought it %}", [tea_shop["bread"], tea_shop["soap"]])
    assert "Because you have bread" in render("{% also_bought it %}", [tea_shop["bread"].pk])


def test_the_host_can_write_its_own_markup(tea_shop):
    source = "{% get_also_bought it limit=2 source='rule' as s %}{% for x in s %}{{ x.product }},{% endfor %}"
    assert render(source, tea_shop["tea"]) == "honey,mug,"


def test_the_host_can_replace_the_card(tea_shop, tmp_path):
    (tmp_path / "recommendations").mkdir()
    (tmp_path / "recommendations/card.html").write_text("[{{ product.sku }} for {{ it }}]")
    for tag in TAGS[:2]:
        assert "[butter for bread]" in render(tag, tea_shop["bread"], [tmp_path])


@pytest.mark.parametrize("tag", TAGS[:2])
def test_names_stay_text(tea_shop, tag):
    Product.objects.update(name=Concat(Value("<script>"), "name"))
    html = render(tag, list(Product.objects.filter(sku__in=["bread", "soap"])))
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


def broken(request):
    return Product.objects.filter(stock=RawSQL("no_such_column", []))


@pytest.mark.parametrize("tag", TAGS)
def test_a_fault_is_logged_and_leaves_the_transaction_usable(tea_shop, configure, settings, caplog, tag):
    configure(AVAILABLE_PRODUCTS=f"{__name__}.broken")
    with transaction.atomic():
        assert render(tag, tea_shop["tea"]) == ""
        assert not connection.needs_rollback
        assert Product.objects.count() == 7
    assert "no_such_column" in caplog.text
    settings.DEBUG = True
    with pytest.raises(Exception, match="no_such_column"):
        render(tag, tea_shop["tea"])


def cards(html):
    return re.findall(r'class="alsobought-link".*?>(.*?)</a>', html)


def test_a_pin_stands_apart_from_what_customers_bought(tea_shop):
    decisions.pin(tea_shop["tea"], tea_shop["soap"], position=2)
    picks, bought = render("{% also_bought it limit=4 %}", tea_shop["tea"]).split("Customers also bought")
    assert "Our picks" in picks
    assert (cards(picks), cards(bought)) == (["soap"], ["honey", "mug", "lemon"])


def test_what_hardly_sold_is_not_called_popular(tea_shop):
    Product.objects.create(sku="new", name="new")
    assert "Popular in the shop" in render("{% bestsellers limit=6 %}", None)
    assert "Popular" not in render("{% bestsellers limit=7 %}", None)  # soap had one buyer


class TestOnePage:
    BUNDLE, LIST = "{% bought_together it %}", "{% also_bought it limit=3 %}"

    def test_a_bundle_below_the_list_still_holds_the_best_pair(self, tea_shop):
        below = render(self.LIST + "|" + self.BUNDLE, tea_shop["tea"]).split("|")[1]
        assert cards(below) == cards(render(self.BUNDLE, tea_shop["tea"])) != []

    def test_nothing_comes_twice(self, tea_shop):
        Product.objects.filter(name="butter").update(name="Honey")
        shown = [name.lower() for name in cards(render(self.BUNDLE + self.LIST, tea_shop["tea"]))]
        assert len(shown) == len(set(shown)) >= 3

    def test_a_bundle_can_choose_first_and_stand_below(self, tea_shop):
        above, below = render(f"{self.BUNDLE}|{self.LIST}", tea_shop["tea"]).split("|")
        source = "{% bought_together it as bundle %}" + self.LIST + "|{{ bundle }}"
        assert list(map(cards, render(source, tea_shop["tea"]).split("|"))) == [cards(below), cards(above)]
        assert "honey" in cards(above)

    def test_one_tag_with_other_options_is_another_list(self, tea_shop):
        Product.objects.filter(name__in=["honey", "soap"]).update(category="Other")
        html = render(self.LIST + "{% also_bought it category='Other' %}", tea_shop["tea"])
        assert cards(html) == ["honey", "mug", "lemon", "soap"]

    def test_a_tag_that_is_written_twice_shows_the_same(self, tea_shop):
        wide, narrow = render("|".join([self.BUNDLE + self.LIST] * 2), tea_shop["tea"]).split("|")
        assert cards(wide) == cards(narrow)

    def test_nor_across_includes_and_blocks(self, tea_shop, tmp_path, rf):
        load = "{% load recommendations %}"
        (tmp_path / "base.html").write_text(
            '{% include "bundle.html" with it=it only %}{% block a %}{% endblock %}'
        )
        (tmp_path / "bundle.html").write_text(load + self.BUNDLE)
        (tmp_path / "page.html").write_text(
            f'{{% extends "base.html" %}}{load}{{% block a %}}{self.LIST}{{% endblock %}}'
        )
        page, request = engine([tmp_path]).get_template("page.html"), rf.get("/")
        for _ in ("first", "for the same request again"):
            html = page.render(RequestContext(request, {"it": tea_shop["tea"]}))
            assert cards(html) == cards(render(self.BUNDLE + self.LIST, tea_shop["tea"]))
        other = engine().from_string(load + self.LIST)  # such as an e-mail
        assert "honey" in cards(other.render(RequestContext(request, {"it": tea_shop["tea"]})))

    def test_the_lists_of_a_listing_stay_apart(self, tea_shop):
        source = "{% for each in it %}{% also_bought each limit=1 %}{% endfor %}"
        assert cards(render(source, [tea_shop["lemon"], tea_shop["mug"]])) == ["tea", "tea"]

    @pytest.mark.parametrize("name", ["tea", "butter", "soap"])
    def test_the_preview_is_the_same_page(self, tea_shop, name):
        decisions.pin(tea_shop[name], tea_shop["lemon"], position=3)
        groups = [group for shelf in preview("product", tea_shop[name]) for group in groups_of(shelf)]
        expected = [str(each.product) for group in groups for each in group.entries]
        shown = cards(render(self.BUNDLE + "{% also_bought it %}", tea_shop[name]))
        assert [each for each in shown if each != name] == expected


def test_tags_take_the_options_of_suggest(tea_shop, settings):
    values = {"tea": tea_shop["tea"], "cart": [tea_shop["honey"]], "where": ~Q(name="mug")}
    tag = "{% also_bought it.tea limit=1 exclude=it.cart where=it.where customer=missing %}"
    assert cards(render(tag, values)) == ["lemon"]
    assert cards(render("{% bought_together it.tea exclude=it.cart %}", values)) == ["tea", "mug"]
    settings.DEBUG = True
    with pytest.raises(TemplateSyntaxError, match="no option 'exlude'"):
        render("{% also_bought it.tea exlude=it.cart %}", values)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("tag", TAGS)
def test_a_tag_works_in_an_async_view(tea_shop, settings, tag):
    settings.DEBUG = True

    async def view():
        return render(tag, Product.objects.filter(name="butter"))

    assert "bread" in asyncio.run(view())


def test_a_placeholder_takes_several_categories(db, configure):
    configure(CATEGORY_FIELD="not_sold_in")
    categories = [Country(code="DE", name="Germany"), Country(code="FR", name="France")]
    assert "category=DE&amp;category=FR" in render("{% also_bought_later category=it %}", categories)
