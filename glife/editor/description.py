"""A document's *description*, which is its name, author and comments, and what an edit does to it.

A published pattern's name, discoverer and period are not true of an edited copy. So the copy has
a line of credit in their place. What the user wrote stays as it is.
"""

import functools
import re
from dataclasses import dataclass
from typing import Self

from glife.core import Metadata
from glife.formats.apgcode import APGCODE_START
from glife.formats.work_lines import without_work
from glife.sources.gallery import shipped_entries

_CREDIT_START = "Based on "
_ORIGINAL_HEADING = "About the original:"  # The line above the source's own comments.
_MAX_CREDITED_NAME_LENGTH = 200

# A line of credit, as `_credit_line` writes it. The group is the source's name.
_CREDIT_LINE = re.compile(rf"{_CREDIT_START}(.+?)(?:, by .+)?")
# A comment that states a fact about the pattern, such as `Period: 30`.
_FACT_LINE = re.compile(r"(?i)\s*(?:kind|period|lifespan|also called):")
# Words that mark a pattern from the gallery, a collection or a catalogue, or a random soup.
_SIGN_OF_PUBLICATION = re.compile(
    r"(?im)^(?:kind|source):|^soup:[cd]?[0-9]|conwaylife\.com|catagolue"
    r"|\b(?:discovered|found|constructed|built) by (?!me\b)"
)
# Words that do so only if the pattern has an author too: a period or a year.
_SIGN_OF_DISCOVERY = re.compile(r"(?i)\bperiod\W{0,3}[0-9]|\b(?:19[6-9]|20[0-9])[0-9]\b")


@dataclass(frozen=True)
class Description:
    """A pattern's name, author and comments, and the part of them that is somebody else's."""

    metadata: Metadata  # As it is while the cells have not been edited.
    source: Metadata | None = None  # The published pattern's, or None if all is the user's own.

    @classmethod
    def of_opened(
        cls,
        metadata: Metadata,
        *,
        is_own: bool = False,
        published_as: tuple[str, str] | None = None,
    ) -> Self:
        """Return the description of a pattern that was opened, without the lines of its work.

        `is_own` says that its file marks it as the user's own, whatever it reads like.
        `published_as` is the source's name and author, if the file says that they were others.
        """
        metadata = metadata._replace(comments=without_work(metadata.comments))
        if published_as:
            return cls(metadata, Metadata(*published_as, metadata.comments))
        return cls(metadata, metadata if not is_own and reads_as_published(metadata) else None)

    @functools.cached_property
    def after_edit(self) -> Metadata:
        """The name, author and comments that are true once the cells have been edited."""
        name, author, comments = self.metadata
        source = self.source
        if source is None:
            return self.metadata
        borrowed = set(source.comments)
        own_comments = [line for line in comments if line not in borrowed]
        kept = [line for line in comments if line in borrowed and not _FACT_LINE.match(line)]
        quoted = [_ORIGINAL_HEADING, *kept] if kept else []
        return Metadata(
            "" if name == source.name else name,
            "" if author == source.author else author,
            (_credit_line(source), *own_comments, *quoted),
        )

    @property
    def published_as(self) -> tuple[str, str] | None:
        """The source's name and author, or None unless the user has changed one of them."""
        source = self.source
        if source is None or source[:2] == self.metadata[:2]:
            return None
        return source.name, source.author


def reads_as_published(metadata: Metadata) -> bool:
    """Return whether a description is, by its words, that of a published pattern or of a soup.

    No format says whose a file is, so this is a guess. A description with no such sign is taken to
    be the user's own.
    """
    name, author, comments = metadata
    if metadata == Metadata() or credited_name(metadata):
        return False
    text = "\n".join([name, author, *comments])
    if _SIGN_OF_PUBLICATION.search(text) or (author and _SIGN_OF_DISCOVERY.search(text)):
        return True
    if comments and APGCODE_START.match(comments[0].encode(errors="replace")):
        return True
    return bool(author) and any(name.lower() == entry.title.lower() for entry in shipped_entries())


def credited_name(metadata: Metadata) -> str:
    """Return the name of the pattern that the first comment says this one is based on, or ""."""
    credit = _CREDIT_LINE.fullmatch(metadata.comments[0]) if metadata.comments else None
    return credit[1][:_MAX_CREDITED_NAME_LENGTH] if credit else ""


def _credit_line(source: Metadata) -> str:
    """Return a line such as "Based on Gosper glider gun, by Bill Gosper, 1970"."""
    credit = _CREDIT_START + (source.name or "another pattern")
    return f"{credit}, by {source.author}" if source.author else credit
