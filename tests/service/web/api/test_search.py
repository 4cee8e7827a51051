import unicodedata

NAMES = [
    "Zoë Müller",
    unicodedata.normalize("NFD", "Renée O’Neil"),
    "Søren Strauß-Ærø",
    "ŁUKASZ İnce",
    "Ελένη Παππάς",
    "Nguyễn Đức",
    "김민준",
    "Zoe Miller (.*)",
]
FINDS = {
    "muller zoe": [0],
    "MÜLLER, ZO": [0],
    "zoë": [0, 7],
    "renee o'neil": [1],
    "oneil": [1],
    "o´neil renée": [1],
    "aero strauss soren": [2],
    "straus": [2],
    "ince lukasz": [3],
    "παππασ ελενη": [4],
    "duc nguyen": [5],
    "민준": [6],
    "*": [7],
    "(.": [7],
    "zoe neil": [],
    "m-3": [3],
}


async def test_a_search_ignores_accents_case_apostrophes_and_the_order_of_words(floor):
    for at, name in enumerate(NAMES):
        await floor.player(0, name, ref=f"M-{at}")
    for search, expected in FINDS.items():
        found = (await floor.cashier.get("/players", search=search))["players"]
        assert [player["name"] for player in found] == [NAMES[at] for at in expected], search
