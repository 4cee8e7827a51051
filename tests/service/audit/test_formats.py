"""The page of formats is enough to check a log by, so this follows its words and uses none of the verifier."""

import hashlib
import hmac
import json
import re
from base64 import b64decode
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.games.catalogue import GAMES
from tests.forgery import Log
from tests.salon import Salon

PAGE = (Path(__file__).parents[3] / "docs/auditor/formats.md").read_text()


def test_every_type_of_event_outside_the_games_is_listed_with_its_fields():
    for type, data in EVENT_TYPES.items():
        if type.partition(".")[0] not in (*GAMES, "cards"):
            row = re.search(rf"^\| [^|]*`{re.escape(type)}`.*", PAGE, re.MULTILINE)
            assert row, f"docs/auditor/formats.md lacks {type}"
            assert [field for field in data.__struct_encode_fields__ if f"`{field}`" not in row[0]] == [], type


def test_the_pages_checkpoint_is_signed_by_the_pages_key_as_the_page_says():
    note, key = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)
    name, id, encoded = key.strip().split("+", 2)
    public, (text, signature_line) = b64decode(encoded)[1:], note.split("\n\n")
    signature = b64decode(signature_line.split()[2])
    assert name == f"bryony/main/{hashlib.sha256(public).hexdigest()[:16]}"
    assert signature[:4].hex() == id == hashlib.sha256(name.encode() + b"\x0a\x01" + public).hexdigest()[:8]
    Ed25519PublicKey.from_public_bytes(public).verify(signature[4:], text.encode() + b"\n")


def test_a_shuffle_and_its_blind_follow_from_the_seed_as_the_page_says():
    table = Salon().table("fourteen", 2).move(1, {"type": "bet", "amount": 1}, seed="ñ").enter_all().deal().void()
    events = {event["type"]: event for event in map(json.loads, Log(table.salon).lines)}
    seed, shuffled = bytes.fromhex(events["round.voided"]["data"]["seed"]), events["draw.shuffled"]
    mix = hashlib.sha256(b"\x00\x02" + "ñ".encode()).digest()
    stream = b"".join(hmac.digest(seed, mix + bytes(4) + i.to_bytes(4), "sha256") for i in range(20))
    words = (int.from_bytes(stream[at : at + 4]) for at in range(0, len(stream), 4))
    cards = list(GAMES["fourteen"].deck.ids)
    for i in range(len(cards) - 1, 0, -1):
        j = next(word for word in words if word < 2**32 - 2**32 % (i + 1)) % (i + 1)
        cards[i], cards[j] = cards[j], cards[i]
    blind = hmac.digest(seed, b"blind" + shuffled["position"].to_bytes(8), "sha256")[:16].hex()
    assert shuffled["data"] == {"cards": cards, "draw": 0, "blind": blind}
