"""What goes on one page: lists that are full and varied, narrowing, the bundle and the preview."""

import random

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Q

from recommendations import decisions
from recommendations.models import Decision
from recommendations.runs.pipeline import mine
from recommendations.serving import cache, variety
from recommendations.serving.preview import preview
from recommendations.suggestions import bundle, suggest, suggest_many
from shop.models import Product
from tests.recommendations.test_suggestions import names, random_orders


def change(*skus, **fields):
    Product.objects.filter(sku__in=skus).update(**fields)


def skus(suggestions):
    return [each.product.sku for each in suggestions]


@pytest.fixture
def long_tail(place_orders):
    """300 products that sell alone, the first most, and three that never sold."""
    products = place_orders([[f"q{n}"] for n in range(300) for _ in range(1 + 2 * (n < 250) + (n < 150))])
    Product.objects.bulk_create(Product(sku=f"new{n}", name=f"new{n}") for n in range(3))
    mine()
    return products


class TestNeverShort:
    def test_it_goes_on_through_all_bestsellers_and_then_what_never_sold(
        self, long_tail, django_assert_max_num_queries
    ):
        Product.objects.exclude(sku__in=["q290", "q200", "q140", "new1"]).update(stock=0)
        cache.forget()
        with django_assert_max_num_queries(11):
            found = suggest(long_tail["q0"], 6, sources=["rule", "popular"])
        assert names(found) == ["q140", "q200", "q290", "new1"]
        assert [each.reason for each in found[1:3]] == ["Popular in the shop", "Also in the shop"]
        with django_assert_max_num_queries(1):
            assert suggest(long_tail["q0"], 6, sources=["rule", "popular"]) == found
        assert names(suggest([], 3)) == ["q140", "q200", "q290"]

    def test_a_batch_needs_no_more_queries(self, long_tail, django_assert_max_num_queries):
        Product.objects.exclude(sku__in=["q290", "q200"]).update(stock=0)
        with django_assert_max_num_queries(11):
            lists = suggest_many(list(long_tail.values())[:50], 2)
        assert {frozenset(names(each)) for each in lists} == {frozenset(["q200", "q290"])}

    def test_namesakes_and_hidden_categories_do_not_shorten_it(self, long_tail):
        change(*(f"q{n}" for n in range(200)), name="T-shirt")
        change(*(f"q{n}" for n in range(200, 298)), category="Charges")
        decisions.hide_category("Charges")
        assert sorted(names(suggest([], 10))) == ["T-shirt", "new0", "new1", "new2", "q298", "q299"]

    def test_the_list_is_the_same_however_it_was_found(self, place_orders):
        """Cold or warm, alone or in a batch, short or long, as stock comes and goes."""
        draw = random.Random(3)
        products = list(place_orders(random_orders(900, products=150)).values())
        for product in products:
            product.name = " ".join(draw.sample(["red", "blue", "lunch", "bag", "tin", "mug"], 3))
        Product.objects.bulk_update(products, ["name"])
        mine()
        for share in (0.9, 0.1, 0.5):
            Product.objects.update(stock=1)
            change(*(each.sku for each in products if draw.random() < share), stock=0)
            carts = [draw.sample(products, draw.randint(0, 2)) for _ in range(12)]
            whole = suggest_many(carts, 500)
            for cart, expected in zip(carts, whole, strict=True):
                assert suggest(cart, 6) == suggest(cart, 6) == expected[:6]
                on_sale = Product.objects.filter(stock=1)
                own = {each.name for each in on_sale.filter(pk__in=[each.pk for each in cart])}
                assert sorted(names(expected)) == sorted({each.name for each in on_sale} - own)


class TestNames:
    def test_no_two_of_one_name_nor_the_products_own(self, tea_shop):
        change("honey", name="TEA ")
        change("lemon", name="Mug")
        for tea in (tea_shop["tea"], tea_shop["tea"].pk):
            assert skus(suggest(tea, sources=["rule"])) == ["mug"]
        change("mug", stock=0)
        assert skus(suggest(tea_shop["tea"], sources=["rule"])) == ["lemon"]

    @pytest.mark.parametrize(
        ("one", "other", "same"),
        [
            ("SIGN,CUPCAKE HOOK", "Sign cupcake hook.", True),
            ("Bolt 1.5", "Bolt 1-5", False),
            ("C", "C++", False),
        ],
    )
    def test_punctuation_alone_makes_no_other_name(self, one, other, same):
        assert (variety.name(one).text == variety.name(other).text) == same

    def test_a_sold_out_product_may_be_offered_its_namesake(self, tea_shop):
        change("honey", name="tea")
        change("tea", stock=0)
        assert skus(suggest(tea_shop["tea"], 1)) == ["honey"]

    def test_similar_products_take_at_most_half_of_the_list(self, place_orders, configure):
        bags = [f"lunch bag {print_}" for print_ in ("red", "pink", "cars", "skull", "apple", "owl")]
        partners = [*bags, "flask", "napkins", "fork"]
        orders = [["box", name] for place, name in enumerate(partners) for _ in range(20 - place)]
        products = place_orders([*orders, *[["bread"]] * 200])
        configure(MIN_COUNT=3, RANK_BY="confidence")
        mine()
        assert names(suggest(products["box"], 6)) == [*bags[:2], "flask", "napkins", "fork", bags[2]]
        assert names(suggest(products["box"], 6, variety=False)) == bags
        left_out = preview("cart", [products["box"]], limit=4)[0].left_out
        assert [(str(each.entry.product), each.cause) for each in left_out] == [
            (name, "similar") for name in bags[2:]
        ]
        change("flask", "napkins", "fork", stock=0)  # a bestseller does not pass a real rule
        assert names(suggest(products["box"], 6)) == bags


class TestNarrowing:
    @pytest.fixture
    def tea(self, tea_shop):
        change("tea", "honey", "lemon", "bread", "butter", category="Food")
        change("mug", "soap", category="Home", price=9)
        return tea_shop["tea"]

    def test_exclude_takes_what_a_cart_does(self, tea, tea_shop):
        honey = tea_shop["honey"]
        for excluded in (honey, honey.pk, [honey], honey.lines.all()[:1]):
            assert names(suggest(tea, 2, exclude=excluded)) == ["mug", "lemon"]

    def test_where(self, tea):
        assert names(suggest(tea, where=Q(price__gt=5))) == ["mug", "soap"]
        assert suggest(tea, 1, where=Q(price__gt=5))[0].reason == "Often bought with tea"

    def test_a_given_product_that_fails_where_is_in_no_other_list(self, tea, tea_shop):
        lists = suggest_many([tea, tea_shop["mug"]], where=Q(price__gt=5))
        assert list(map(names, lists)) == [["mug", "soap"], ["soap"]]

    def test_categories(self, tea):
        assert names(suggest(tea, other_categories=True)) == ["mug", "soap"]
        assert names(suggest(tea, per_category=1)) == ["honey", "mug"]
        assert names(suggest(tea, per_category=2)) == ["honey", "mug", "lemon", "soap"]
        assert names(suggest([], category="Home")) == ["mug", "soap"]

    def test_a_category_may_be_an_instance_that_holds_the_value(self, tea, tea_shop, configure):
        configure(CATEGORY_FIELD="lines__order__reference")
        order = tea_shop["soap"].lines.get().order
        assert names(suggest([], category=order)) == names(suggest([], category=order.reference)) == ["soap"]

    def test_pins_obey_it(self, tea, tea_shop):
        decisions.pin(tea, tea_shop["soap"])
        assert "soap" not in names(suggest(tea, exclude=tea_shop["soap"]))
        assert "soap" not in names(suggest(tea, where=Q(price__lt=5)))

    def test_category_decisions_hold_for_rules_pins_and_fillers(self, tea, tea_shop):
        decisions.pin(tea, tea_shop["soap"])
        decisions.block_categories("Food", "Home")
        assert sorted(names(suggest(tea))) == ["bread", "butter", "honey", "lemon"]
        assert "soap" in names(suggest(tea_shop["mug"]))
        decisions.hide_category("Food")
        assert names(suggest(tea_shop["mug"])) == ["soap"]

    @pytest.mark.parametrize(
        "bad", [{"where": {"price": 1}}, {"per_category": 0}, {"per_category": "2"}, {"limit": -1}], ids=str
    )
    def test_a_bad_option_is_named(self, db, bad):
        with pytest.raises(ValueError, match=next(iter(bad))):
            suggest(1, **bad)

    def test_categories_need_the_setting(self, db, configure):
        configure(CATEGORY_FIELD=None)
        with pytest.raises(ImproperlyConfigured, match="CATEGORY_FIELD"):
            suggest(1, per_category=1)


def test_a_pin_past_the_end_leaves_the_product_its_own_place(tea_shop):
    decisions.pin(tea_shop["tea"], tea_shop["honey"], position=5)
    assert [(str(each.product), each.source) for each in suggest(tea_shop["tea"], 1)] == [("honey", "rule")]
    assert names(suggest(tea_shop["tea"], 5)).index("honey") == 4


class TestBundles:
    def test_a_third_product_must_come_with_the_best_pair(self, tea_shop, configure):
        configure(MIN_COUNT=2)
        mine()
        assert bundle(tea_shop["tea"]) == ([tea_shop["tea"]], [tea_shop["honey"], tea_shop["mug"]])
        # Honey and lemon both go with tea, but never with each other.
        assert bundle(tea_shop["tea"], exclude=tea_shop["mug"]).suggested == [tea_shop["honey"]]
        decisions.block(tea_shop["mug"], tea_shop["honey"])
        assert bundle(tea_shop["tea"]).suggested == [tea_shop["honey"]]

    def test_a_rare_trio_does_not_beat_the_obvious_pair(self, place_orders, configure):
        orders = [*[["rice", "nori"]] * 99, *[["rice", "bananas", "apples"]] * 6, *[["bread"]] * 300]
        products = place_orders(orders)
        configure(MIN_COUNT=2)
        mine()
        assert bundle(products["rice"]).suggested == [products["nori"]]

    def test_none_without_a_rule_or_if_the_product_is_sold_out(self, tea_shop):
        assert bundle(tea_shop["soap"]) == ([], [])
        change("tea", stock=0)
        assert bundle(tea_shop["tea"]) == ([], [])

    def test_a_cart_gets_the_products_of_one_rule(self, tea_shop):
        assert bundle([tea_shop["soap"], tea_shop["butter"]]) == ([tea_shop["butter"]], [tea_shop["bread"]])


class TestPreview:
    def left_out(self, products, **options):
        found = preview("cart", products, **options)[0].left_out
        return {str(entry.product): (cause, decision and decision.kind) for entry, cause, decision in found}

    def test_it_names_the_cause_and_the_decision(self, tea_shop):
        tea = tea_shop["tea"]
        decisions.block(tea, tea_shop["honey"])
        decisions.hide(tea_shop["bread"])
        decisions.pin(tea, tea_shop["soap"], position=9)
        change("mug", stock=0)
        tea_shop["butter"].delete()
        assert self.left_out(tea, limit=3) == {
            "soap": ("pin_too_far", "pin"),
            "honey": ("blocked", "block"),
            "mug": ("unavailable", None),
            "bread": ("hidden", "hide"),
            "None": ("deleted", None),
        }

    def test_in_a_cart_it_is_the_block_that_applies_not_the_strongest_rule(self, tea_shop):
        decisions.block(tea_shop["soap"], tea_shop["honey"])
        [honey] = preview("cart", [tea_shop["tea"], tea_shop["soap"]])[0].left_out
        assert honey.entry.candidate.antecedent == (str(tea_shop["tea"].pk),)
        assert honey.decision == Decision.objects.get()

    def test_under_approve_first_it_lists_what_waits(self, tea_shop, configure):
        configure(APPROVE_FIRST=True)
        decisions.approve(tea_shop["tea"], tea_shop["lemon"])
        assert self.left_out(tea_shop["tea"]) == dict.fromkeys(["honey", "mug"], ("unapproved", None))
