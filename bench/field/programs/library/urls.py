"""The admin site and what it shows."""

from django.contrib import admin
from django.db.models import QuerySet
from django.urls import path

from .models import Author, Book, Copy


class Copies(admin.TabularInline):
    model = Copy
    extra = 1


class Books(admin.ModelAdmin):
    list_display = ("title", "author", "status", "added")
    list_filter = ("status", "author")
    search_fields = ("title",)
    ordering = ("title",)
    inlines = (Copies,)
    actions = ("withdraw_selected_books",)

    def withdraw_selected_books(self, request: object, books: QuerySet) -> None:
        self.message_user(request, f"{books.update(status='withdrawn')} books were withdrawn.")


admin.site.register(Book, Books)
admin.site.register([Author, Copy])
urlpatterns = [path("admin/", admin.site.urls)]
