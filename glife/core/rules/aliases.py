"""The common names of rules, such as HighLife and Star Wars, and the notation that each stands for.

An *alias* is such a name. A *notation*, such as B36/S23 or 345/2/4, spells a rule out. Golly knows
only notations, `Life` and rule files, so a rule file takes precedence over an alias.
"""

import re

# The well-known rules of each family: each one's notation, by its name. The editor and `glife rules
# list` show these. A name that is its own notation is no alias.
NAMED_RULES_BY_FAMILY = {
    "Life-like": {
        "Life": "B3/S23",
        "2x2": "B36/S125",
        "34 Life": "B34/S34",
        "Amoeba": "B357/S1358",
        "Anneal": "B4678/S35678",
        "AntiLife": "B0123478/S01234678",
        "Assimilation": "B345/S4567",
        "Bacteria": "B34/S456",
        "Blinker Life": "B36/S235",
        "Coagulations": "B378/S235678",
        "Coral": "B3/S45678",
        "Corrosion of Conformity": "B3/S124",
        "Day & Night": "B3678/S34678",
        "Diamoeba": "B35678/S5678",
        "DotLife": "B3/S023",
        "DrighLife": "B367/S23",
        "DryFlock": "B37/S12",
        "DryLife": "B37/S23",
        "EightFlock": "B3/S128",
        "EightLife": "B3/S238",
        "Electrified Maze": "B45/S12345",
        "Flock": "B3/S12",
        "Fredkin": "B1357/S02468",
        "Gems": "B3457/S4568",
        "Gems Minor": "B34578/S456",
        "Geology": "B3578/S24678",
        "Gnarl": "B1/S1",
        "Grounded Life": "B35/S23",
        "H-trees": "B1/S012345678",
        "HighFlock": "B36/S12",
        "HighLife": "B36/S23",
        "Holstein": "B35678/S4678",
        "HoneyFlock": "B38/S128",
        "HoneyLife": "B38/S238",
        "Iceballs": "B25678/S5678",
        "InverseLife": "B0123478/S34678",
        "Invertamaze": "B028/S0124",
        "Life without Death": "B3/S012345678",
        "Live Free or Die": "B2/S0",
        "LongLife": "B345/S5",
        "LowDeath": "B368/S238",
        "LowLife": "B3/S13",
        "Maze": "B3/S12345",
        "Maze with Mice": "B37/S12345",
        "Mazectric": "B3/S1234",
        "Mazectric with Mice": "B37/S1234",
        "Morley": "B368/S245",
        "Pedestrian Flock": "B38/S12",
        "Pedestrian Life": "B38/S23",
        "Plow World": "B378/S012345678",
        "Pseudo Life": "B357/S238",
        "Replicator": "B1357/S1357",
        "Seeds": "B2/S",
        "Serviettes": "B234/S",
        "Slow Blob": "B367/S125678",
        "SnowLife": "B3/S1237",
        "Stains": "B3678/S235678",
        "Star Trek": "B3/S0248",
        "Vote": "B5678/S45678",
        "Walled Cities": "B45678/S2345",
    },
    "Isotropic": {
        "Just Friends": "B2-a/S12",
        "LeapLife": "B2n3/S23-q",
        "Salad": "B2i34c/S2-i3",
        "Snowflakes": "B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e",
        "tDryLife": "B37/S2-i34q",
        "tHighLife": "B36/S2-i34q",
        "tlife": "B3/S2-i34q",
    },
    # Each of these is survivals/births/states.
    "Generations": {
        "Banners": "2367/3457/5",
        "BelZhab": "23/23/8",
        "BelZhab Sediment": "145678/23/8",
        "Bloomerang": "234/34678/24",
        "Bombers": "345/24/25",
        "Brain 6": "6/246/3",
        "Brian's Brain": "/2/3",
        "Burst": "0235678/3468/9",
        "Burst II": "235678/3468/9",
        "Caterpillars": "124567/378/4",
        "Chenille": "05678/24567/6",
        "Circuit Genesis": "2345/1234/8",
        "Cooties": "23/2/8",
        "Ebb & Flow": "012478/36/18",
        "Ebb & Flow II": "012468/37/18",
        "Faders": "2/2/25",
        "Fireworks": "2/13/21",
        "Flaming Starbows": "347/23/8",
        "Frogs": "12/34/3",
        "Frozen Spirals": "356/23/6",
        "Glisserati": "035678/245678/7",
        "Glissergy": "035678/245678/5",
        "Lava": "12345/45678/8",
        "Lines": "012345/458/3",
        "Living on the Edge": "345/3/6",
        "Meteor Guns": "01245678/3/8",
        "Nova": "45678/2478/25",
        "OrthoGo": "3/2/4",
        "Prairie on Fire": "345/34/6",
        "RainZha": "2/23/8",
        "Rake": "3467/2678/6",
        "SediMental": "45678/25678/4",
        "SoftFreeze": "13458/38/6",
        "Spirals": "2/234/5",
        "Star Wars": "345/2/4",
        "Sticks": "3456/2/6",
        "Swirl": "23/34/8",
        "ThrillGrill": "1234/34/48",
        "Transers": "345/26/5",
        "Transers II": "0345/26/6",
        "Wanderers": "345/34678/5",
        "Worms": "3467/25/6",
        "Xtasy": "1456/2356/16",
    },
    "Larger than Life": {
        "Bosco's Rule": "R5,C0,M1,S34..58,B34..45,NM",
        "Bugsmovie": "R10,C0,M1,S123..212,B123..170,NM",
        "Globe": "R8,C0,M0,S163..223,B74..252,NM",
        "Majority": "R4,C0,M1,S41..81,B41..81,NM",
        "Majorly": "R7,C0,M1,S113..225,B113..225,NM",
        "ModernArt": "R10,C255,M1,S2..3,B3..3,NM",
        "Waffle": "R7,C0,M1,S100..200,B75..170,NM",
    },
    "HROT": {
        "Factorio": "R3,C2,S2,B3,N+",
        "Minibugs": "R2,C0,M0,S6..9,B7..8,NM",
    },
    "Cyclic": {
        "313": "R1/T3/C3/NM",
        "CCA": "R1/T1/C14/NN",
        "Cubism": "R2/T5/C3/NN",
        "Cyclic Spirals": "R3/T5/C8/NM",
        "Fossil Debris": "R2/T9/C4/NM",
        "GH Macaroni": "R2,C5,S,B4-24",
        "Lava Lamp": "R2/T10/C3/NM",
        "Perfect Spirals": "R1/T3/C4/NM",
        "Squarish Spirals": "R2/T2/C6/NN",
        "Turbulent Phase": "R2/T5/C8/NM",
    },
    "Hexagonal": {
        "B2/S34H": "B2/S34H",
        "B245/S3H": "B245/S3H",
        "B2o/S2m34H": "B2o/S2m34H",
        "Hexagonal Replicator": "B135/S135H",
        "Hexagonal Snowflake": "B1/S0123456H",
    },
    "Margolus": {
        "Billiard Ball Machine": "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15",
        "Bounce Gas": "M0,8,4,3,2,5,9,14,1,6,10,13,12,11,7,15",
        "Critters": "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0",
        "HPP Gas": "M0,8,4,12,2,10,9,14,1,6,5,13,3,11,7,15",
        "Sand": "M0,4,8,12,4,12,12,13,8,12,12,14,12,13,14,15",
        "Single Rotation": "M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15",
        "String Thing": "M0,1,2,12,4,10,9,7,8,6,5,11,3,13,14,15",
        "Tron": "M15,1,2,3,4,5,6,7,8,9,10,11,12,13,14,0",
    },
    "Wolfram": {
        "Rule 22": "W22",
        "Rule 30": "W30",
        "Rule 54": "W54",
        "Rule 90": "W90",
        "Rule 110": "W110",
        "Rule 150": "W150",
        "Rule 184": "W184",
    },
    "Alternating": {
        "B3/S23|B36/S125": "B3/S23|B36/S125",
        "B13/S012345678|B/S15": "B13/S012345678|B/S15",
    },
    "History and Super": {
        "LifeHistory": "LifeHistory",
        "LifeSuper": "LifeSuper",
    },
    "Investigator": {
        "LifeInvestigator": "LifeInvestigator",
        "HighLifeInvestigator": "B36/S23Investigator",
    },
    "Von Neumann": {
        "JvN29": "JvN29",
        "Nobili32": "Nobili32",
        "Hutton32": "Hutton32",
    },
    "Other": {
        "Immigration": "Immigration",
        "QuadLife": "QuadLife",
        "WireWorld": "WireWorld",
    },
}
NAMED_RULES = {
    name: notation for rules in NAMED_RULES_BY_FAMILY.values() for name, notation in rules.items()
}
# Other names of some of those rules, which are accepted but never listed.
_NICKNAMES = {
    "Life": ("Conway", "Conway's Life", "Conway's Game of Life", "Game of Life"),
    "Anneal": ("Vote 4/5",),
    "Billiard Ball Machine": ("BBM", "Billiard Ball", "Billiard Balls"),
    "Bosco's Rule": ("Bosco", "Bosco Rule", "Bugs"),
    "Day & Night": ("Day and Night",),
    "Ebb & Flow": ("Ebb and Flow",),
    "Ebb & Flow II": ("Ebb and Flow II",),
    "EightLife": ("Pulsar Life",),
    "Fredkin": ("Replicator 2",),
    "Life without Death": ("Flakes", "Inkspot", "LwoD"),
    "Morley": ("Move",),
    "Serviettes": ("Persian Rug", "Persian Rugs"),
}

# A name that ends in History, Super or Investigator, such as "HighLifeHistory". The base may be
# empty.
SUFFIXED_NAME = re.compile(r"(?i)(?P<base>.*?)[-_+]?(?P<suffix>history|super|investigator)")
# Wolfram's name for any of his elementary rules, once normalised, such as "rule110".
_WOLFRAM_NAME = re.compile(r"rule([0-9]{1,3})")
# Punctuation at either end is kept, since a name such as "Life+" is likely to mean another rule.
_INNER_PUNCTUATION = re.compile(r"(?<=[^\W_])[\W_]+(?=[^\W_])")


def normalise_name(name: str) -> str:
    """Return a rule's name in lower case, without blanks or punctuation, for looking it up."""
    return _INNER_PUNCTUATION.sub("", name.strip().lower())


# The notation for every alias, keyed by its normalised name, such as "briansbrain".
_NOTATIONS_BY_NAME = {
    normalise_name(alias): notation
    for name, notation in NAMED_RULES.items()
    if name != notation
    for alias in (name, *_NICKNAMES.get(name, ()))
}


def expand_alias(name: str) -> str:
    """Return the notation that an alias stands for, or `name` itself if it is no alias.

    History, Super or Investigator may follow an alias, as in HighLifeHistory. Alone, they mean
    Life's.
    """
    parts = SUFFIXED_NAME.fullmatch(name)
    base, suffix = (parts["base"] or "Life", parts["suffix"]) if parts else (name, "")
    key = normalise_name(base)
    wolfram_name = _WOLFRAM_NAME.fullmatch(key)
    notation = f"W{wolfram_name[1]}" if wolfram_name else _NOTATIONS_BY_NAME.get(key)
    return notation + suffix if notation else name
