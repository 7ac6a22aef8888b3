from django.urls import include, path

from shop import urls

urlpatterns = [path("grappelli/", include("grappelli.urls")), *urls.urlpatterns]
