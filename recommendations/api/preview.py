"""What a shopper would see on a page, why, and what was left out: the admin's Preview, over REST."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from mining.ranking.sources import Source
from recommendations.api import parameters
from recommendations.api.schema import extend_schema
from recommendations.api.staff_access import REFUSED, StaffView, StrictSerializer, key_of_id
from recommendations.host import channels, ids
from recommendations.host.staff import as_shopper
from recommendations.serving.candidates import Cause, Entry
from recommendations.serving.page import Filled
from recommendations.serving.preview import preview
from recommendations.serving.shelves import page_names
from recommendations.serving.wording import groups_of


def _products(help_text: str) -> parameters.Repeated:
    def keys(given: list[str]) -> list[str]:
        return list(dict.fromkeys(map(key_of_id, given)))

    return parameters.Repeated(keys, help_text=help_text)


class PreviewParameters(StrictSerializer):
    product = _products("The product whose page it is. Repeat it for a cart.")
    viewed = _products("A product that the shopper has viewed. Repeat it for several, the latest first.")
    channel = serializers.CharField(required=False, help_text="A value of CHANNEL_FIELD.")
    limit = parameters.Count(required=False, help_text="The length of each shelf.")

    def get_fields(self) -> parameters.Fields:
        usual = "By default: home for no product, product for one, and cart for several."
        page = serializers.ChoiceField(page_names(), required=False, help_text=f"A page of PAGES. {usual}")
        return super().get_fields() | {"page": page}

    def validate_channel(self, channel: str) -> str:
        if channel not in channels.names():
            raise serializers.ValidationError(_("The shop has no such channel."))
        return channel


class AppliedBoostSerializer(serializers.Serializer[Any]):
    decision = serializers.IntegerField()
    factor = serializers.FloatField()


class PreviewWordRuleSerializer(serializers.Serializer[Any]):
    antecedent = serializers.CharField(help_text='Such as "word:ssd" or "category:12".')
    consequent = serializers.CharField(allow_null=True, help_text="Null where it is the product itself.")
    count = serializers.IntegerField()
    confidence = serializers.FloatField()
    lift = serializers.FloatField()


class PreviewProductSerializer(serializers.Serializer[Any]):
    product = serializers.CharField(allow_null=True, help_text="The product's id.")
    name = serializers.CharField(allow_null=True)
    source = serializers.ChoiceField([source.value for source in Source])  # type: ignore[assignment]
    because = serializers.ListField(child=serializers.CharField(allow_null=True))
    count = serializers.IntegerField(allow_null=True)
    confidence = serializers.FloatField(allow_null=True)
    lift = serializers.FloatField(allow_null=True)
    later = serializers.BooleanField(help_text="Bought in a later order. The figures then count customers.")
    word_rule = PreviewWordRuleSerializer(allow_null=True)
    pin = serializers.IntegerField(allow_null=True, help_text="The decision that pins it.")
    boosts = AppliedBoostSerializer(many=True)


class PreviewGroupSerializer(serializers.Serializer[Any]):
    heading = serializers.CharField()
    results = PreviewProductSerializer(many=True)


class LeftOutSerializer(PreviewProductSerializer):
    cause = serializers.ChoiceField(Cause.values)
    explanation = serializers.CharField()
    decision = serializers.IntegerField(allow_null=True, help_text="The decision that leaves it out.")


class PreviewShelfSerializer(serializers.Serializer[Any]):
    shelf = serializers.CharField()
    groups = PreviewGroupSerializer(many=True)
    left_out = LeftOutSerializer(many=True)


class PreviewSerializer(serializers.Serializer[Any]):
    page = serializers.CharField()
    shelves = PreviewShelfSerializer(many=True)


class PreviewView(StaffView):
    model_name = "rule"
    serializer_class = PreviewSerializer
    filter_backends = ()
    pagination_class = None

    @extend_schema(
        operation_id="preview", parameters=[PreviewParameters], responses={200: PreviewSerializer, **REFUSED}
    )
    def get(self, request: Request) -> Response:
        """A page's shelves as a guest would see them, with exact figures and with what was left out."""
        query = PreviewParameters(data=request.query_params)
        query.is_valid(raise_exception=True)
        asked = dict(query.validated_data)
        given = asked.pop("product", [])
        page = asked.pop("page", ("home", "product", "cart")[min(len(given), 2)])
        shelves = preview(page, given, as_shopper(request), **asked)

        entries = [entry for shelf in shelves for entry in shelf.entries]
        entries += [each.entry for shelf in shelves for each in shelf.left_out]
        id_of = ids.ids_of(key for entry in entries for key in (entry.key, *entry.candidate.antecedent))
        answer = {"page": page, "shelves": [_shelf(shelf, id_of) for shelf in shelves]}
        return Response(PreviewSerializer(answer).data)


def _shelf(filled: Filled, id_of: dict[str, Any]) -> dict[str, Any]:
    groups = [
        {"heading": group.heading, "results": [_entry(entry, id_of) for entry in group.entries]}
        for group in groups_of(filled)
    ]
    left_out = [
        _entry(entry, id_of)
        | {"cause": cause, "explanation": cause.label, "decision": decision and decision.pk}
        for entry, cause, decision in filled.left_out
    ]
    return {"shelf": filled.shelf.name, "groups": groups, "left_out": left_out}


def _entry(entry: Entry, id_of: dict[str, Any]) -> dict[str, Any]:
    candidate, rule = entry.candidate, entry.candidate.word_rule
    word_rule = rule and rule._asdict() | {
        "antecedent": ":".join(rule.antecedent),
        "consequent": None if rule.consequent.kind == "item" else ":".join(rule.consequent),
    }
    return {
        "product": id_of[entry.key],
        "name": entry.product,
        "source": candidate.source,
        "because": [id_of[key] for key in candidate.antecedent],
        "count": candidate.count,
        "confidence": candidate.confidence,
        "lift": candidate.lift,
        "later": candidate.later,
        "word_rule": word_rule,
        "pin": candidate.pin and candidate.pin.pk,
        "boosts": [{"decision": boost.decision.pk, "factor": boost.factor} for boost in entry.boosts],
    }
