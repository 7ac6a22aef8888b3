import re
from datetime import timedelta

import pytest
from django.utils import timezone

from recommendations.experiments.lifecycle import MIDDLEWARE
from recommendations.experiments.results import as_stored
from recommendations.models import Experiment, Publication
from recommendations.tracking import record_purchase
from shop.synthetic import experiment as synthetic
from shop.synthetic.experiment import Traffic
from tests.recommendations.admin.pages import text

START = {"name": "<b>Spring</b>", "holdout": "bestsellers", "percent": 20}


def with_figures(traffic, **fields):
    started = timezone.now() - timedelta(days=traffic.days)
    return Experiment.objects.create(name="x", started_at=started, days=as_stored(traffic.looks(0)), **fields)


def test_starting_and_stopping(merchant):
    page = merchant.post("experiment/", **START)
    assert "20% of visitors held out: bestsellers only" in text(page)
    assert "Too early to tell" in text(page)
    assert "<b>Spring" not in page.text
    assert "Another experiment is running" in text(merchant.post("experiment/", **START))
    experiment, version = Experiment.objects.get(), Publication.objects.get().version
    assert "cannot be resumed" in merchant.text(f"experiment/{experiment.pk}/stop/")
    assert Experiment.objects.get().is_running
    assert "ended too early to compare the groups" in text(merchant.post(f"experiment/{experiment.pk}/stop/"))
    assert Publication.objects.get().version != version
    assert "Other experiments" in text(merchant.post("experiment/", **START))


@pytest.mark.parametrize("button", ["stop", "view-as"])
def test_a_button_in_a_stale_tab_tells_of_the_experiment_that_runs_now(merchant, button):
    old = Experiment.objects.create(name="Old", ends_at=timezone.now())
    merchant.post("experiment/", **START | {"name": "New"})
    for page in (merchant.post(f"experiment/{old.pk}/{button}/"), merchant.get(f"experiment/{old.pk}/stop/")):
        assert "“Old” had already ended. “New” is running now" in text(page)
        assert "all visitors see" not in text(page)
    assert Experiment.running().get().name == "New"
    assert "Start an experiment" not in merchant.text(f"experiment/{old.pk}/change/")


def test_one_that_ended_undecided_gives_its_range(merchant):
    with_figures(Traffic(days=10), ends_at=timezone.now())
    assert re.search(r"without an answer: .* from \d+% less to \d+% more", merchant.text("experiment/"))


def test_before_the_start_it_says_what_the_shops_orders_can_show(merchant, place_orders):
    def place(count, **fields):
        place_orders([["tea"]] * count, placed_at=timezone.now() - timedelta(days=9.5), **fields)

    place(50, status="cancelled")
    assert "no recent orders" in merchant.text("experiment/")
    place(5)
    assert "180 days would not give an answer" in merchant.text("experiment/")
    place(195)
    assert re.search(r"too few orders to show a gain of 10%.* by 2\d% or more", merchant.text("experiment/"))
    place(1300)
    page = merchant.text("experiment/")
    assert re.search(r"a gain of 10% would probably show within 1[01]\d days, by \d", page)
    assert "Orders in the last 10 days: 1,500." in page


@pytest.mark.parametrize(("totals", "least", "most"), [([20, 20], 30, 40), ([1] * 4 + [100], 150, 180)])
def test_the_forecast_goes_by_the_totals_that_checkouts_gave(
    merchant, place_orders, configure, rf, django_capture_on_commit_callbacks, totals, least, most
):
    configure(TIME_FIELD=None)
    tea = place_orders([["tea"]])["tea"]
    rf.cookies["sessionid"] = "a shopper"
    with django_capture_on_commit_callbacks(execute=True):
        for amount in totals * (100 if len(totals) == 2 else 40):
            record_purchase(rf.post("/"), [(tea, amount)])
    page = merchant.text("experiment/")
    assert least <= int(re.search(r"within (\d+) days", page)[1]) <= most
    assert "as in other shops" not in page


@pytest.mark.parametrize("bad", [{"percent": 0}, {"percent": 100}, {"holdout": "suggestions"}, {"name": ""}])
def test_a_bad_form_starts_nothing(merchant, bad):
    assert "errorlist" in merchant.post("experiment/", **START | bad).text
    assert not Experiment.objects.exists()


def test_it_says_what_a_developer_must_add(merchant, settings, configure):
    settings.MIDDLEWARE = [each for each in settings.MIDDLEWARE if each != MIDDLEWARE]
    assert MIDDLEWARE in text(merchant.post("experiment/", **START))
    configure(TRACK=False)
    assert "Counting is off" in text(merchant.post("experiment/", **START))
    assert not Experiment.objects.exists()


def test_permissions(staff):
    viewer = staff("view_experiment")
    assert "Start an experiment" not in viewer.text("experiment/")
    assert viewer.post("experiment/", **START).status_code == 403
    staff("change_experiment").post("experiment/", **START)
    experiment = Experiment.objects.get()
    assert viewer.post(f"experiment/{experiment.pk}/stop/").status_code == 403
    assert staff("view_rule").get(f"experiment/{experiment.pk}/change/").status_code == 403


@pytest.mark.parametrize(
    ("traffic", "sentence"),
    [
        (Traffic(more_buyers=0.3), r"Better: visitors who see suggestions spend [23]\d% more, very likely"),
        (Traffic(more_buyers=-0.3), r"Worse: .* spend [23]\d% less, very likely between 2\d% and 3\d%"),
        (
            Traffic(days=10),
            r"Too early to tell: a difference of 10% would probably show in [4-7]\d more days",
        ),
        (Traffic(days=10, visitors_a_day=100), "10% is unlikely to show before the end"),
        (Traffic(share_held_out=0.45), r"Do not trust this result: 4[45]\.\d% of the visitors"),
    ],
)
def test_the_sentence(merchant, traffic, sentence):
    with_figures(traffic)
    page = merchant.text("experiment/")
    assert re.search(sentence, page)
    assert ("Do not trust" in page) == (traffic.share_held_out != 0.5)


def test_the_demos_experiment_is_finished_and_labelled(merchant, settings):
    for _ in range(2):
        synthetic.load(0)
    assert not Experiment.objects.get().is_running
    assert re.search("Synthetic example.*Better: ", merchant.text("experiment/"))
    settings.LANGUAGE_CODE, settings.USE_THOUSAND_SEPARATOR = "de", True
    assert re.search(
        r'<polygon class="ab-band" points="(\d+\.\d,\d+\.\d ?){100,}"', merchant.get("experiment/").text
    )
