from celery import Celery

app = Celery("viver")
app.config_from_object("django.conf:settings", namespace="CELERY")
