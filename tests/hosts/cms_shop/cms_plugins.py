from cms.plugin_base import CMSPluginBase
from cms.plugin_pool import plugin_pool


@plugin_pool.register_plugin
class ShelvesPlugin(CMSPluginBase):
    """Its author has not set `cache = False`."""

    render_template = "shelves.html"
