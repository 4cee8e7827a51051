// The house's own list of its cards, fetched once.

let asked;

// A map from a card's id to its `name`, `suit`, `rank` and `order`. It is empty for a game without cards.
export async function deckOf(id) {
  if (!id) return new Map();
  asked ??= fetch("/v1/decks").then((response) => response.json()).then(({ decks }) =>
    new Map(decks.map(({ id, cards }) => [id, new Map(cards.map((card, order) => [card.id, { ...card, order }]))])));
  try {
    return (await asked).get(id);
  } catch (error) {
    asked = null;
    throw error;
  }
}
