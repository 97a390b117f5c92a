"""Recognising the families of rules that glife does not run, so that an error can name them.

The notations are those of Golly, LifeViewer, lifelib and MCell. No rule file is needed for any of
them, so a user must not be sent to look for one.
"""

import re

from glife.core.rules.aliases import SUFFIXED_NAME, expand_alias

# These pieces make up the regular expressions below.
_STATES = r"(?:[cg][0-9]+/?)?"  # The number of states where it comes first, as in "g4b2s345".
_COUNTS = r"(?:[0-9][-0-9acei-knqrtwyz]*)?"  # Counts with optional Hensel letters, as in "2-a34q".
_BIRTH_AND_SURVIVAL = (  # As in "b3s23", "s23/b3" or "23/3".
    rf"(?:b{_COUNTS}[/_]?s|s{_COUNTS}[/_]?b|b?{_COUNTS}[/_]){_COUNTS}"
)
# Births, survivals and perhaps states, where x, y and z count 10, 11 and 12 neighbours.
_TOTALISTIC = (
    rf"{_STATES}(?:b[0-9xyz]*[/_]?s|s[0-9xyz]*[/_]?b|[0-9xyz]*[/_])[0-9xyz]*"
    r"(?:(?:[/_][cg]?|g)[0-9]+)?"
)

# A description of each family, keyed by a regular expression for its notations in lower case. The
# first that matches applies.
_FAMILIES_BY_NOTATION = {
    # lifelib's g3r2b1c0s3cz
    r"(g[0-9]+)?r[0-9]+b[0-9a-f]*s[0-9a-f]*z?": "an HROT rule whose counts are in hexadecimal",
    # 2pca4,0,2,4,3,8,10,6,7,1,9,5,11,12,13,14,15 and pca_4
    r"[0-9]pca[0-9],.*|pca_?[0-9]+": "a partitioned cellular automaton (PCA)",
    # 3d5..7/6
    r"3d[0-9.,]*/[0-9.,]*[a-z]?": "a three-dimensional rule",
    # c20k2r2
    r"c[0-9]+k[0-9]r[0-9]": "a totalistic one-dimensional rule",
    # b45/s345l, and b1/s12le with only the neighbours across edges
    rf"{_TOTALISTIC}l[beiorv]?": "a triangular rule",
    # b1/s12ht
    rf"{_TOTALISTIC}ht": "a tripod rule, on three neighbours of a hexagonal or triangular grid",
    # b2s23f0k1l2
    r"b[0-8]*/?s[0-8]*/?f[0-8]*/?k[0-8]*/?l[0-8]*": "a BSFKL rule",
    # b2s23dp
    rf"{_BIRTH_AND_SURVIVAL}/?dp?": "a deficient rule",
    # b2s23d0-1-2 and 23/2/0-1-2
    rf"{_BIRTH_AND_SURVIVAL}(/?d[0-9]+|/[0-9]+-[0-9]+)(-[0-9]+)*": "an extended Generations rule",
    # b2as12fc and b3xs2xv2
    rf"{_STATES}({_BIRTH_AND_SURVIVAL}f[ce]|b[-0-9a-z]*/?s[-0-9a-z]*v2)": (
        "an isotropic rule of range 2, which looks past eight neighbours"
    ),
}


def describe_unsupported_family(name: str) -> str | None:
    """Return a phrase such as "a triangular rule" for a name that no built-in family has read.

    Return None if the name is of no known family, and so may be that of a rule file.
    """
    for regex, description in _FAMILIES_BY_NOTATION.items():
        if re.fullmatch(regex, name.lower()):
            return description
    parts = SUFFIXED_NAME.fullmatch(expand_alias(name))
    if not parts:
        return None
    if re.fullmatch(rf"{_BIRTH_AND_SURVIVAL}/[cg]?[0-9]+[vh]?", parts["base"].lower()):
        return "a History, Super or Investigator rule on a Generations rule"
    if re.match(r"(?i)[rm][0-9]+,", parts["base"]):
        return "a History, Super or Investigator rule on a long-range or Margolus rule"
    if re.fullmatch(r"(?i)w[0-9]+", parts["base"]):
        return "a History, Super or Investigator rule on a Wolfram rule"
    return describe_unsupported_family(parts["base"])
