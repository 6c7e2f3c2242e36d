from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """A superuser is the site's admin: they create campaigns and run all of them."""
