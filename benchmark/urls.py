from benchmark.files import urls as files

urlpatterns = [*files.urlpatterns]
