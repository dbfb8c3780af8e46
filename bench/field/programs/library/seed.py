"""Fills the library when imported: 120 books, which is more than a page."""

from datetime import UTC, datetime, timedelta
from itertools import product

from django.contrib.auth.models import User

from .models import Author, Book, Copy

NAMES = ["Ada Quill", "Bram Otter", "Cleo Marsh", "Dev Anand", "Edda Lind", "Finn Roe", "Gus Hale"]
KINDS = ["Amber", "Broken", "Distant", "Frozen", "Golden", "Hidden", "Last", "Narrow", "Quiet", "Winter"]
PLACES = "Bridge Coast Field Garden Harbour Island Lake Market Orchard River Tower Valley"

User.objects.create_superuser("admin", password="field-pass-1")
authors = [Author.objects.create(name=name) for name in NAMES]
for number, words in enumerate(product(KINDS, PLACES.split())):
    book = Book.objects.create(
        title=" ".join(words),
        author=authors[number % len(authors)],
        status="draft" if number % 5 == 0 else "listed",
        added=datetime(2024, 1, 1, 9, tzinfo=UTC) + timedelta(days=number),
    )
    Copy.objects.create(book=book, shelf=f"S{number}")
