"""Who is behind a token. Every rule that asks for a second person asks here."""

from bryony_domain.core.books import Books
from bryony_domain.house.tokens import Token


def person_of(books: Books, token: str) -> str:
    """Its member of staff. A token that has none counts as a person of its own."""
    found = books.get(Token, token) if token.startswith("tok_") else None
    return found.person if found else token


def same_person(books: Books, token: str, other: str) -> bool:
    return token == other or person_of(books, token) == person_of(books, other)
