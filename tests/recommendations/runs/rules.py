"""What the tests of runs see of the store."""

from io import StringIO

from django.core.management import call_command
from django.db.models import F

from recommendations.models import MiningRun, Rule
from shop.models import Product
from tests.recommendations.store.shops import all_rules


def command(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=out)
    return out.getvalue()


def rules(run, scores=True):
    """Every figure of a run's rules, with nothing that says where they are stored."""
    blank = {"id": 0, "run": 0} | ({} if scores else {"score": 0, "cart_score": 0})
    return sorted((record._replace(**blank) for record in all_rules(run)), key=lambda record: record[:6])


def live_rules():
    """Those within an order, by the names of their products."""
    name = {str(product.pk): product.name for product in Product.objects.all()}
    return {
        (tuple(sorted(name[key] for key in rule.antecedent)), name[rule.consequent]): rule
        for rule in all_rules(MiningRun.in_state("live"))
        if not rule.later
    }


def states():
    return list(MiningRun.objects.order_by("pk").values_list("state", flat=True))


def orphans():
    """Rows that neither the live run nor one kept for rollback uses."""
    published = MiningRun.objects.filter(state__in=["live", "previous"])
    used = {record.id for run in published for record in all_rules(run)}
    return len(set(Rule.stored.values_list("pk", flat=True)) - used)


def let_pass(period):
    """Move every run back in time."""
    MiningRun.objects.update(finished_at=F("finished_at") - period)
    for run in MiningRun.objects.all():
        run.note(tuned_at=run.findings.tuned_at and run.findings.tuned_at - period)
        run.save(update_fields=["report"])
