"""A COCO or LVIS category's name as English: "a pair of skis" for skis, and "beef" for beef_(food)."""

import re

# Names that their bracket, or their spelling, would leave unclear.
RENAMED = {
    "mouse (computer equipment)": "computer mouse",
    "speaker (stero equipment)": "loudspeaker",
    "monitor (computer equipment) computer monitor": "computer monitor",
    "bow (decorative ribbons)": "ribbon bow",
    "date (fruit)": "date fruit",
    "tv": "TV",
    "remote": "remote control",
    "hair drier": "hair dryer",
}
# The last words of names that take "a pair of", and of those that take no article.
PAIRS = {
    *("binoculars", "clippers", "dentures", "glasses", "goggles", "jeans", "leggings", "overalls", "pajamas"),
    *("pants", "pliers", "scissors", "shears", "shorts", "skis", "spectacles", "sunglasses", "suspenders"),
    *("sweatpants", "tights", "tongs", "trousers", "underdrawers"),
}
UNCOUNTED = {
    *("alcohol", "ammunition", "applesauce", "armor", "asparagus", "beef", "bread", "brass", "broccoli"),
    *("butter", "cauliflower", "celery", "chinaware", "cider", "cocoa", "coleslaw", "corn", "cornbread"),
    *("cornmeal", "cream", "crabmeat", "detergent", "floss", "fudge", "garbage", "garlic", "gelatin"),
    *("ginger", "ham", "honey", "hummus", "icecream", "jam", "jewelry", "juice", "lasagna", "leather"),
    *("lemonade", "lettuce", "liquor", "lingerie", "luggage", "machinery", "milk", "money", "oil", "paper"),
    *("perfume", "powder", "pudding", "salami", "salsa", "sauce", "seafood", "shampoo", "soap", "soda"),
    *("soup", "sportswear", "stew", "sushi", "tape", "tequila", "tinfoil", "tinsel", "toast", "toothpaste"),
    *("underwear", "vinegar", "vodka", "wasabi", "water", "yogurt"),
}
_PLURAL = re.compile(r"(?<![sui])(?<!len)(?<!canva)(?<!thermo)(?<!atla)(?<!rhinocero)s$")
_TAKES_AN = re.compile(r"(?!uni|uri|uku|ute|eu|ewe|one\b)[aeiou]|hour|heir", re.I)


def without_article(phrase: str) -> str | None:
    """What follows "every", given a `noun_phrase`. What cannot be counted has none."""
    article, _, rest = phrase.partition(" ")
    return rest if article in ("a", "an") else None


def noun_phrase(category: str) -> str:
    """`category` has spaces in place of LVIS's underscores."""
    name = RENAMED.get(category) or " ".join(re.sub(r"\(.*?\)", " ", category).split()) or category
    last_word = name.split()[-1].lower() if name.split() else ""
    if last_word in PAIRS:
        return f"a pair of {name}"
    if last_word in UNCOUNTED or (_PLURAL.search(last_word) and " of " not in name):
        return name
    return f"an {name}" if _TAKES_AN.match(name) else f"a {name}"
