"""Who is behind a token. Every rule that asks for a second person asks here."""

from bryony_domain.core.books import Books


def person_of(books: Books, token: str) -> str:
    """A token counts as a person of its own."""
    return token


def same_person(books: Books, token: str, other: str) -> bool:
    return token == other or person_of(books, token) == person_of(books, other)
