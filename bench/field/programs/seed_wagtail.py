"""Gives a new Wagtail project an editor, and six pages under its home page, when imported."""

from django.contrib.auth.models import User
from home.models import HomePage

User.objects.create_superuser("admin", password="field-pass-1")
home = HomePage.objects.get()
for title in ["About", "Careers", "Contact", "Events", "Press", "Pricing"]:
    page = home.add_child(instance=HomePage(title=title))
    page.save_revision().publish()
