"""Books, their authors and their copies."""

from django.db import models


class Author(models.Model):
    name = models.CharField(max_length=80)

    def __str__(self) -> str:
        return str(self.name)


class Book(models.Model):
    title = models.CharField(max_length=80)
    author = models.ForeignKey(Author, models.CASCADE)
    status = models.CharField(
        max_length=9, choices={one: one.title() for one in ["draft", "listed", "withdrawn"]}
    )
    added = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.title)


class Copy(models.Model):
    book = models.ForeignKey(Book, models.CASCADE)
    shelf = models.CharField(max_length=9)
    on_loan = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "copies"

    def __str__(self) -> str:
        return f"Copy on {self.shelf}"
