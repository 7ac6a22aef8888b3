"""For the admin's own templates."""

import re

from django import forms, template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


@register.simple_tag(takes_context=True)
def media_with_nonce(context: template.Context, media: forms.Media | str) -> SafeString:
    """A form's scripts and styles, with the request's CSP nonce. Django has a tag for it only since 6.1."""
    nonce = render_to_string("recommendations/nonce.html", {"csp_nonce": context.get("csp_nonce")})
    return mark_safe(re.sub("<(?:script|link)", lambda tag: tag[0] + nonce, str(media)))
