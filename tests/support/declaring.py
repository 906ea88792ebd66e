"""A team's own label, and tweets for it."""

from tests.support.exports import tweet

CANAL = """[labels.canal]
question = "Par où le client a-t-il déjà contacté l'opérateur ?"
default = "aucun"

[labels.canal.values.boutique]
means = "il est allé en magasin"
examples = ["En boutique on m'a dit d'appeler", "Deux passages au magasin pour rien"]

[labels.canal.values.aucun]
means = "il ne le dit pas"
examples = ["Plus de fibre depuis ce matin, et la facture est fausse"]
"""

SHOP, OUTAGE, REPLY, LETTER, CHAT = "12345"
TWEETS = [
    tweet(SHOP, "@free deux passages en boutique pour rien, le magasin me dit d'appeler", "2024-03-04 09:00"),
    tweet(OUTAGE, "@free plus de fibre depuis ce matin", "2024-03-05 09:00", "client_b"),
    tweet(REPLY, "@client_b Bonjour, écrivez-nous.", "2024-03-05 10:00", "Freebox", in_reply_to=OUTAGE),
    tweet(LETTER, "@free ma facture est fausse, mon courrier recommandé reste sans réponse", "2024-03-06 09:00", "c"),
    tweet(CHAT, "Qui regarde le match ce soir ?", "2024-03-07 10:00", "client_d"),
]


def declare(home, text):
    home.root.mkdir(exist_ok=True)
    (home.root / "labels.toml").write_text(text, encoding="utf-8")


def column(home, name):
    return {tweet_id: row[name] for tweet_id, row in home.tweets().items()}
