import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ["DJANGO_SETTINGS_MODULE"] = "lensgrading.settings"
application = get_wsgi_application()
# With every view loaded and frozen, workers share that memory and collections pass it by.
get_resolver().check()
gc.freeze()
