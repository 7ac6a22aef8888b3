from django.apps import AppConfig
from django.core.checks import register
from django.utils.translation import gettext_lazy as _


class RecommendationsConfig(AppConfig):
    name = "recommendations"
    verbose_name = _("Recommendations")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from recommendations.host import cache_blocks, undocumented
        from recommendations.host.checks import check_settings
        from recommendations.host.privacy import check_middleware
        from recommendations.serving.shelves import check_pages

        register(check_settings, "recommendations")
        register(check_middleware, "recommendations")
        register(check_pages, "recommendations")
        undocumented.wrap_cache_tag(cache_blocks.rendering)
