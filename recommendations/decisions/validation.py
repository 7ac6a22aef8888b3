"""What the admin and the staff API refuse to store, beyond what the model itself refuses."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from recommendations import decisions
from recommendations.models import Decision, RuleKey
from recommendations.models.decision_kinds import Kind, Side

LAST_POSITION = 50


def validate(decision: Decision, target_field: str) -> None:
    """Raises `ValidationError`. `target_field` is the name that the caller's form gives the consequent."""
    # A category may be blocked from itself: a shopper who looks at a bed then sees no other bed.
    if (
        decision.given_side is decision.target_side is Side.PRODUCT
        and decision.consequent in decision.antecedent
    ):
        raise ValidationError({target_field: _("A product is never suggested for itself.")})
    if decisions.stored([decision]).exclude(pk=decision.pk).exists():
        raise ValidationError(_("That decision has been made already. Change it in the list instead."))
    if decision.kind == Kind.APPROVE and not decision.pk:
        _validate_approval(decision)


def _validate_approval(approval: Decision) -> None:
    if decisions.blocks_on([approval]):
        raise ValidationError(_("That rule is blocked. Delete the block first to approve it."))
    if decisions.without_rule([RuleKey.of(approval)]):
        raise ValidationError(
            _("No rule links these products, so there is nothing to approve. A pin would show it.")
        )
