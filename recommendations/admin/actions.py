"""Carry out the buttons that approve, block, hide and undo, and log who pressed them."""

from collections.abc import Collection, Iterable

from django.contrib import admin, messages
from django.contrib.admin.models import CHANGE, DELETION, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import BadRequest, ValidationError
from django.db import router, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mining.ranking.terms import CATEGORY, WORD
from recommendations import decisions
from recommendations.admin.base import PERMISSIONS, may_make, may_undo, require
from recommendations.admin.fields import RuleKeyField
from recommendations.admin.wording import counted, labelled
from recommendations.decisions.index import DecisionBook, term
from recommendations.host.keys import key_in
from recommendations.models import CategoryDecision, Decision, Review, RuleKey
from recommendations.models.decision_kinds import Side
from recommendations.models.decisions import PROXY_OF

Kind = Decision.Kind
UNDO = "undo"
TICKED = "recommendations.ticked"


def press(request: HttpRequest) -> HttpResponse:
    """A row's button, `block=<rule>` or `undo=<stamp>`; or `action=block` for the rows `selected`."""
    data, button = request.POST, pressed_in_row(request)
    if button is None:
        shown = data.get("shown", "").split()
        apply(request, bulk_action(request), list(map(_parsed, data.getlist("selected"))), shown)
    elif button == UNDO:
        require(bool(may_undo(request)))
        if not (pk := key_in(Decision._meta.pk, data[UNDO].partition("@")[0])):
            raise BadRequest("That is not a decision.")
        _undo(request, Decision.objects.filter(pk=pk), [data[UNDO]])
    else:
        _decide(request, button, [_parsed(data[button], button)])
    if button and (ticked := [rule for rule in data.getlist("selected") if rule != data[button]]):
        request.session[TICKED] = ticked
    return HttpResponseRedirect(request.get_full_path())


def pressed_in_row(request: HttpRequest) -> str | None:
    return next((name for name in (*PERMISSIONS, UNDO) if name in request.POST), None)


def still_ticked(request: HttpRequest) -> set[str]:
    """The rows that were ticked when another row's button was pressed."""
    return set(request.session.pop(TICKED, ()))


def bulk_action(request: HttpRequest) -> str:
    if (action := request.POST.get("action", "")) not in (*Review.KINDS, UNDO):
        raise BadRequest("Unknown action.")
    require(may_make(request).issuperset(Review.KINDS))
    return action


def apply(request: HttpRequest, action: str, rules: list[RuleKey], shown: Collection[str] | None) -> None:
    if not rules:
        messages.warning(request, _("Tick some rules first. Nothing was changed."))
    elif action == UNDO:
        book = DecisionBook(router.db_for_write(Decision))
        book.read(key for rule in rules for key in rule.antecedent)
        _undo(request, set(filter(None, map(book.active().review, rules))), shown)
    else:
        _decide(request, action, rules)


def _parsed(text: str, kind: str = Kind.BLOCK) -> RuleKey:
    try:
        rule = RuleKeyField(categories=kind in CategoryDecision.KINDS).clean(text)
    except ValidationError as error:
        raise BadRequest("That is not a rule.") from error
    if not rule or bool(rule.antecedent) == (Kind(kind).given is Side.ALL):
        raise BadRequest("That is not a rule.")
    keys = (*rule.antecedent, rule.consequent)
    if Kind(kind).given is Side.TERM and any(term(key)[0] not in (WORD, CATEGORY) for key in keys):
        raise BadRequest("That is not a rule between words.")
    return rule


def _decide(request: HttpRequest, kind: str, rules: list[RuleKey]) -> None:
    require(kind in may_make(request))
    if gone := decisions.without_rule(rules) if kind == Kind.APPROVE else set():
        note = ngettext(
            "%(count)s rule is no longer found, so it was not approved.",
            "%(count)s rules are no longer found, so they were not approved.",
            len(gone),
        )
        messages.warning(request, counted(note, len(gone)))
    by = request.user.get_username()
    wanted = [Decision(kind=kind, decided_by=by, **rule._asdict()) for rule in set(rules) - gone]
    with transaction.atomic(router.db_for_write(Decision)):
        made = labelled(decisions.stored(decisions.record(wanted)))
        _log(request, made, CHANGE, str(Kind(kind).label))
    if blocked := len(wanted) - len(made):
        note = ngettext(
            "%(count)s blocked rule stays blocked. Undo the block first to approve it.",
            "%(count)s blocked rules stay blocked. Undo the blocks first to approve them.",
            blocked,
        )
        messages.warning(request, counted(note, blocked))
    if len(made) > 1:
        approved = ngettext("Approved %(count)s rule.", "Approved %(count)s rules.", len(made))
        note = ngettext("Blocked %(count)s rule.", "Blocked %(count)s rules.", len(made))
        messages.success(request, counted(approved if kind == Kind.APPROVE else note, len(made)))
    elif made:
        messages.success(request, str(made[0]))


def _undo(request: HttpRequest, current: Collection[Decision], shown: Collection[str] | None) -> None:
    """Delete decisions, but none that was made after the page: `shown` has the stamps that it showed."""
    require(may_undo(request).issuperset(decision.kind for decision in current))
    undone = labelled(each for each in current if shown is None or each.stamp in shown)
    with transaction.atomic(router.db_for_write(Decision)):
        _log(request, undone, DELETION)
        decisions.stored(undone).delete()
    if kept := len(current) - len(undone):
        note = ngettext(
            "%(count)s decision is not the one that the page showed, so it stays.",
            "%(count)s decisions are not those that the page showed, so they stay.",
            kept,
        )
        messages.warning(request, counted(note, kept))
    if len(undone) > 1:
        note = ngettext("Undid %(count)s decision.", "Undid %(count)s decisions.", len(undone))
        messages.success(request, counted(note, len(undone)))
    elif undone:
        messages.success(request, _("Undone. %(decision)s") % {"decision": undone[0]})
    elif not kept:
        messages.info(request, _("There was no such decision to undo. Nothing was changed."))


def _log(request: HttpRequest, changed: Iterable[Decision], flag: int, note: str = "") -> None:
    """Under the model whose page shows the decision, so that its history does."""
    if not getattr(admin.site, "keeps_log", True):  # the back office has no table for it
        return
    entries = [
        LogEntry(
            user_id=request.user.pk,
            content_type=ContentType.objects.get_for_model(PROXY_OF[each.kind], for_concrete_model=False),
            object_id=str(each.pk),
            object_repr=str(each)[:200],
            action_flag=flag,
            change_message=note,
        )
        for each in changed
    ]
    LogEntry.objects.bulk_create(entries)
