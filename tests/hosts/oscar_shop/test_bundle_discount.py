"""The code of docs/bundle-discount.md."""

from decimal import Decimal

import pytest
from oscar.core.loading import get_model

from recommendations import decisions
from tests.hosts import manual
from tests.hosts.contract import Host, mine

Offer = get_model("offer", "ConditionalOffer")
PRICE, SAVING = Decimal("4.50"), Decimal("0.45")
PROMISE = "Buy them together and save 10%."


class TestBundleDiscount(Host):
    @pytest.fixture(autouse=True)
    def offer(self, db):
        [(_, code)] = manual.blocks("docs/bundle-discount.md", "The offer")
        exec(code, {})
        return Offer.objects.get()

    @pytest.fixture
    def fill(self, client, store):
        """Put products in the basket as a shopper does, and return the basket that its page shows."""

        def fill(**quantities):
            for name, quantity in quantities.items():
                client.post(f"/basket/add/{store.products[name].pk}/", {"quantity": quantity})
            return client.get("/basket/").context["basket"]

        return fill

    def test_the_total_falls_once_the_basket_has_the_pages_bundle(self, client, store, fill):
        products = store.place([*[["tea", "honey", "mug"]] * 10, *[["soap"]] * 20])
        mine()
        page = client.get(products["tea"].get_absolute_url())
        assert {product.title for product in page.context["bundle"]} == {"tea", "honey", "mug"}
        assert PROMISE in page.text
        assert fill(tea=1, soap=1).total_incl_tax == 2 * PRICE
        assert fill(honey=1, mug=1).total_incl_tax == 4 * PRICE - 3 * SAVING
        assert "Bundle discount" in client.get("/basket/").text

    def test_only_whole_bundles_count(self, products, fill):
        assert fill(tea=3, honey=1).total_discount == 2 * SAVING
        assert fill(honey=1).total_discount == 4 * SAVING
        assert fill(bread=1, butter=1).total_discount == 6 * SAVING

    def test_a_variant_counts_as_its_parent(self, store, fill):
        store.add("small", parent=store.add("shirt", structure="parent"))
        store.place([["small", "tie"], ["socks"]] * 10)
        mine()
        assert fill(small=1, tie=1).total_discount == 2 * SAVING

    def test_a_product_that_is_not_discountable_keeps_its_price(self, client, products, fill):
        products["butter"].is_discountable = False
        products["butter"].save()
        assert "butter keeps its price." in client.get(products["bread"].get_absolute_url()).text
        assert fill(bread=1, butter=1).total_discount == SAVING

    def test_a_blocked_pair_gets_no_discount(self, products, fill):
        assert fill(bread=1, butter=1).total_discount == 2 * SAVING
        decisions.block(products["bread"], products["butter"])
        decisions.block(products["butter"], products["bread"])
        assert fill().total_discount == 0

    @pytest.mark.filterwarnings("ignore:Pagination may yield")  # of Oscar's own list of offers
    def test_the_merchant_suspends_it_in_the_dashboard(self, client, admin_client, products, fill, offer):
        assert "Bundle discount" in admin_client.get("/dashboard/offers/").text
        assert "A percentage off" in admin_client.get(f"/dashboard/offers/{offer.pk}/").text
        admin_client.post(f"/dashboard/offers/{offer.pk}/", {"suspend": "1"})
        assert PROMISE not in client.get(products["bread"].get_absolute_url()).text
        assert fill(bread=1, butter=1).total_discount == 0

    def test_the_order_is_placed_at_the_lower_total(self, client, products, fill):
        get_model("address", "Country").objects.create(iso_3166_1_a2="GB", is_shipping_country=True)
        get_model("catalogue", "ProductClass").objects.update(requires_shipping=False)
        fill(bread=1, butter=1)
        client.post("/checkout/", {"username": "shopper@example.com", "options": "anonymous"}, follow=True)
        client.post("/checkout/preview/", {"action": "place_order"})
        order = get_model("order", "Order").objects.latest("pk")
        assert (order.guest_email, order.total_incl_tax) == ("shopper@example.com", 2 * (PRICE - SAVING))
        assert Offer.objects.get().total_discount == 2 * SAVING
