import re
from decimal import Decimal

import pytest
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.core.loading import get_class, get_model
from oscar.test import factories

from recommendations.models import Sale
from recommendations.suggestions import suggest
from tests.browsing import follow, wait_for_clicks
from tests.hosts.contract import API, BASKETS, AnyShop, Host, mine, names

Product, Line = get_model("catalogue", "Product"), get_model("order", "Line")


@pytest.fixture
def clothes(store):
    """Shirts sell with ties, in either size or both."""
    shirt = store.add("shirt", structure="parent")
    for size in ("small", "large"):
        store.add(size, parent=shirt)
    both = ["small", "large"]
    store.place([*[[*both, "tie"]] * 2, ["small", "tie"], ["large", "tie"], both, *[["socks"]] * 5] * 4)
    mine()
    return store.products


def with_variants(request):
    return Product.objects.all()


def suggested(html, group="related"):
    """The titles on Oscar's cards in one group."""
    related = re.search(
        rf'<section class="alsobought[^"]* alsobought-{group}">.*?</section>', html, re.DOTALL
    )
    return re.findall(r' title="(.*?)"', related[0])


class TestOscarShop(AnyShop):
    def test_an_order_counts_the_parent_once(self, clothes):
        [tie] = suggest(clothes["shirt"], sources=["rule"])
        assert (tie.product, tie.confidence, tie.lift) == (clothes["tie"], 4 / 5, 2)
        assert names(clothes["tie"]) == ["shirt"]

    def test_a_variant_answers_for_its_parent_and_is_never_offered_it(self, client, clothes):
        small = clothes["small"]
        assert sorted(names(small, sources=["rule", "popular"])) == ["socks", "tie"]
        [result] = client.get(API, {"product": small.pk, "source": "rule"}).json()["results"]
        assert (result["product"]["url"], result["because"]) == (
            clothes["tie"].get_absolute_url(),
            [small.pk],
        )

    def test_a_parent_is_shown_while_a_public_variant_is_in_stock(self, clothes, store):
        store.withdraw(clothes["small"])
        assert names(clothes["tie"]) == ["shirt"]
        Product.objects.filter(pk=clothes["large"].pk).update(is_public=False)
        assert names(clothes["tie"]) == []

    def test_variants_do_not_fill_a_list(self, clothes, configure):
        configure(AVAILABLE_PRODUCTS=f"{__name__}.with_variants")
        assert sorted(names(clothes["shirt"], sources=["rule", "popular"])) == ["socks", "tie"]

    def test_only_public_products_are_shown(self, products):
        Product.objects.filter(pk=products["mug"].pk).update(is_public=False)
        assert names(products["tea"]) == ["honey", "lemon"]

    def test_what_is_shown_is_what_oscar_would_sell(self, store):
        from myshop.suggestions import available

        store.add("stocked")
        store.add("sold out", num_in_stock=0)
        store.add("never counted", num_in_stock=None)
        store.add("no stock record", price=None, num_in_stock=None)
        store.add("all allocated", num_in_stock=2).stockrecords.get().allocate(2)
        store.add("one left", num_in_stock=2).stockrecords.get().allocate(1)
        for name, first, second in [("only the second partner has it", 0, 5), ("the first has it", 5, 0)]:
            factories.create_stockrecord(
                store.add(name, num_in_stock=first), partner_name="Second", num_in_stock=second
            )
        store.add("download", product_class="Digital", num_in_stock=None)
        album = store.add("album", product_class="Digital", structure="parent")
        store.add("mp3", parent=album, num_in_stock=None)
        Product.objects.filter(parent=album).update(product_class=None)
        get_model("catalogue", "ProductClass").objects.filter(name="Digital").update(track_stock=False)

        oscar = get_class("partner.strategy", "Selector")().strategy()
        sellable = {
            product.title
            for product in Product.objects.browsable()
            if (oscar.fetch_for_parent if product.is_parent else oscar.fetch_for_product)(
                product
            ).availability.is_available_to_buy
        }
        assert {product.title for product in available(None)} == sellable
        assert sellable == {"stocked", "one left", "the first has it", "download", "album"}

    def test_lines_of_a_deleted_product_are_skipped(self, store):
        products = store.place(BASKETS)
        products["lemon"].delete()
        assert mine().left_out["lines_without_product"] == Line.objects.filter(product=None).count() == 8
        assert names(products["tea"]) == ["honey", "mug"]

    def test_a_cancelled_line_is_left_out_and_its_order_stays(self, store):
        products = store.place(BASKETS)
        for line in Line.objects.filter(product=products["lemon"]):
            line.set_status("Cancelled")
        assert mine().order_count == len(BASKETS)
        assert names(products["tea"]) == ["honey", "mug"]

    def test_a_new_variant_gets_the_bestsellers_of_its_parents_category(self, store):
        products = store.place(BASKETS)
        fruit = create_from_breadcrumbs("Food > Fruit")
        products["lemon"].categories.add(fruit, create_from_breadcrumbs("Offers"))
        mine()
        apples = store.add("apples", structure="parent")
        apples.categories.add(fruit)
        assert names(store.add("red", parent=apples), limit=1, sources=["inferred"]) == ["lemon"]

    def test_the_tag_is_on_the_product_page(self, client, clothes):
        for name, expected in [("shirt", "shirt tie"), ("large", "shirt tie"), ("tie", "tie shirt")]:
            html = client.get(clothes[name].get_absolute_url()).text
            assert suggested(html, "bundle") == expected.split()
            assert f"<h1>{name}</h1>" in html

    def test_a_signed_in_customer_gets_their_own_shelves(self, client, django_user_model, clothes, store):
        ann = django_user_model.objects.create(username="ann", email="ann@example.com")
        store.place([["small"], ["large"]], user=ann)
        client.post(f"/basket/add/{clothes['socks'].pk}/", {"quantity": 1})
        assert "Buy it again" not in client.get("/basket/").text
        client.force_login(ann)
        assert suggested(client.get("/basket/").text, "reorders") == ["shirt"]
        html = client.get("/accounts/orders/").text
        assert (suggested(html, "reorders"), sorted(suggested(html))) == (["shirt"], ["socks", "tie"])
        assert "Because you bought shirt" in html

    def test_the_product_page_does_not_offer_what_is_in_the_basket(self, client, clothes):
        client.post(f"/basket/add/{clothes['small'].pk}/", {"quantity": 1})
        html = client.get(clothes["tie"].get_absolute_url()).text
        assert {*re.findall(r' title="(socks|shirt)"', html)} == {"socks"}

    def test_the_tag_is_on_the_basket_page(self, client, clothes):
        assert "alsobought-item" not in client.get("/basket/").text
        client.post(f"/basket/add/{clothes['small'].pk}/", {"quantity": 1})
        html = client.get("/basket/").text
        assert suggested(html) == ["tie"]
        assert re.search("Because you have (shirt|small)<", html)  # not the line's own str()


@pytest.mark.django_db(transaction=True)
class TestInABrowser(Host):
    def test_a_suggestion_is_added_to_the_basket_and_its_sale_is_counted(self, page, store):
        get_model("sites", "Site").objects.get_or_create(pk=1)
        get_model("address", "Country").objects.create(iso_3166_1_a2="GB", is_shipping_country=True)
        products = store.place(BASKETS)
        get_model("catalogue", "ProductClass").objects.update(requires_shipping=False)
        mine()
        page.goto(products["tea"].get_absolute_url())
        follow(page.locator(".alsobought-item", has_text="honey").get_by_role("button", name="Add to basket"))
        wait_for_clicks(page)

        page.goto("/basket/")
        follow(page.get_by_role("link", name="Proceed to checkout"))
        page.locator("#id_username").fill("shopper@example.com")
        follow(page.get_by_role("button", name="Continue"))
        follow(page.get_by_role("link", name="Continue"))
        follow(page.get_by_role("button", name="Place order"))
        assert page.url.endswith("/thank-you/")
        sales = Sale.objects.values_list("placement", "revenue")
        assert list(sales) == [("bundle", Decimal("4.50"))]
