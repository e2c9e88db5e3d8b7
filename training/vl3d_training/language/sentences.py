"""Put a noun and its facts into words, briefly or at length."""

from __future__ import annotations

from collections.abc import Sequence

from vl3d_ros.language.inflection import number_word
from vl3d_training.language import nouns, phrases
from vl3d_training.language.facts import Fact
from vl3d_training.language.speaker import Speaker

_SINGULAR = {"it": "it", "is": "is", "has": "has", "this": "this", "them": "it"}
_PLURAL = {"it": "they", "is": "are", "has": "have", "this": "these", "them": "them"}
# English puts size before shape, and shape before colour. Superlatives come first.
_ADJECTIVE_ORDER = {"adjective": 1, "shape": 2, "colour": 3}


class Sentence:
    """The words for one target. `plural` makes the verbs agree with several."""

    def __init__(self, speaker: Speaker, noun: str, plural: bool = False) -> None:
        self.speaker, self.noun = speaker, noun
        self.agreement = _PLURAL if plural or nouns.is_plural(noun) else _SINGULAR

    def say(self, template: str, fact: Fact | None = None, /, **slots: str) -> str:
        if fact:
            ending = "er" if fact.among == 2 and self.speaker.chance(0.5) else "est"
            slots |= {"a": fact.a, "b": fact.b, "er": ending}
        return self.speaker.say(template, **(self.agreement | slots))

    def modifiers(self, facts: Sequence[Fact]) -> tuple[str, str]:
        """The words before the noun and after it."""
        before, after = [], []
        for fact in sorted(facts, key=lambda fact: _ADJECTIVE_ORDER.get(fact.key, 0)):
            phrasing = phrases.FACTS[fact.key]
            if phrasing.before and (not phrasing.after or self.speaker.chance(0.45)):
                before.append(self.say(phrasing.before, fact))
            else:
                after.append(self.say(phrasing.after, fact))
        return " ".join(before), self.say(" and |, | and ").join(after)

    def phrase(self, facts: Sequence[Fact], article: str = "the") -> str:
        """ "the red chair next to the desk"."""
        before, after = self.modifiers(facts)
        if article == "a":
            return f"{nouns.indefinite(self.noun, before)} {after}".strip()
        return " ".join(f"{article} {before} {self.noun} {after}".split())

    def request(self, phrase: str, commands: float = 0.3) -> str:
        """A noun phrase on its own, or in a command."""
        return self.say(phrases.COMMAND if self.speaker.chance(commands) else phrases.PLAIN, np=phrase)

    def brief(self, facts: Sequence[Fact]) -> str:
        return self._with_view(self._brief(facts), facts)

    def _brief(self, facts: Sequence[Fact]) -> str:
        roll = self.speaker.rng.random()
        if len(facts) == 1 and nouns.is_countable(self.noun):
            fact, phrasing = facts[0], phrases.FACTS[facts[0].key]
            group = {"count": number_word(fact.among), "nouns": nouns.plural(self.noun)}
            if fact.among and roll < 0.08:
                return self.say(phrases.AMONG, one=Sentence(self.speaker, "one").phrase(facts, ""), **group)
            if fact.among and roll < 0.2 and phrasing.before and not phrasing.after:
                return self.request(self.say(phrases.OF_THE, before=self.say(phrasing.before, fact), **group))
            if fact.key in ("closest", "farthest") and roll < 0.15:
                adjective = self.say("(clos|near){er}" if fact.key == "closest" else "(farth|furth){er}", fact)
                return self.request(f"the {adjective} {self.noun} {'to' if fact.key == 'closest' else 'from'} {fact.a}")
            if phrasing.after and phrasing.predicate and roll > 0.85:
                rest = self.say(phrasing.after, fact)
                if roll > 0.93:
                    return self.request(f"the {self.noun} {self.say('that|that|which')} is {rest}")
                return self.say(phrases.STATEMENT, noun=self.noun, rest=rest)
        if self.speaker.chance(0.06):
            return self.phrase(facts, "")
        return self.request(self.phrase(facts))

    def at_length(self, facts: Sequence[Fact]) -> str:
        """Two or three sentences: "this is a brown chair. it is next to the desk."."""
        speaker = self.speaker
        opening: list[Fact] = []
        rest: list[Fact] = []
        # A colour that narrows a superlative has to come before it.
        early = 1.0 if any(fact.among for fact in facts) else 0.75
        for fact in speaker.some(facts, len(facts)):
            is_adjective = not phrases.FACTS[fact.key].after
            (opening if is_adjective and speaker.chance(early) else rest).append(fact)
        parts = []
        if len(rest) > 1 and speaker.chance(0.35):
            parts.append(self._opening(rest.pop(), opening) + ".")
        else:
            if len(rest) > 1 and phrases.FACTS[rest[-1].key].after and speaker.chance(0.4):
                opening.append(rest.pop())
            definite = any(phrases.FACTS[fact.key].definite or fact.among for fact in opening) or speaker.chance(0.08)
            template = phrases.DEFINITE_INTRODUCTION if definite else phrases.INTRODUCTION
            parts.append(self.say(template, some=self.phrase(opening, "the" if definite else "a")))
        while rest:
            subject = f"{self.say('the|the|{this}')} {self.noun}" if speaker.chance(0.22) else self.agreement["it"]
            text = self._statement(rest.pop(), subject)
            if rest and speaker.chance(0.5):
                text += self._continuation(rest.pop(), after_is=text.startswith(f"{subject} {self.agreement['is']}"))
            parts.append((text.removeprefix("it is ") if speaker.chance(0.07) else text) + ".")
        if speaker.chance(0.08):
            parts.append(self.say(phrases.ASIDES, room=speaker.layout.room_kind or "room") + ".")
        return self._with_view(" ".join(parts), facts)

    def _opening(self, fact: Fact, adjectives: Sequence[Fact]) -> str:
        """A first clause that names the target and states a fact: "there is a lamp on this white desk"."""
        definite = any(adjective.among for adjective in adjectives)
        subject = self.phrase(adjectives, "the" if definite else self.say("the|the|{this}"))
        text = self._statement(fact, subject)
        if subject in text:
            return text
        rest, pronoun = text.rpartition(" ")[::2]
        if pronoun == self.agreement["them"] and not definite:
            return f"{rest} {self.phrase(adjectives, self.agreement['this'])}"
        return f"find {subject}. {text}"

    def _statement(self, fact: Fact, subject: str) -> str:
        phrasing = phrases.FACTS[fact.key]
        if phrasing.sentence and (not (phrasing.after and phrasing.predicate) or self.speaker.chance(0.2)):
            return self.say(phrasing.sentence, fact, it=subject)
        if not phrasing.after:
            template = "{it} {is} the {rest} one" if phrasing.definite else "{it} {is} {rest}"
            return self.say(template, it=subject, rest=self.say(phrasing.before, fact))
        rest, template = self.say(phrasing.after, fact), phrases.PREDICATE
        if phrasing.definite and self.speaker.chance(0.6):
            template = "{it} {is} the one {rest}"
        elif rest.startswith(phrases.NOT_PLACES):
            template = "{it} {is} {rest}"
        elif self.agreement is _SINGULAR and self.speaker.chance(0.15):
            template = "(it's|it's|its|it sits) {rest}" if subject == "it" else "{it} sits {rest}"
        return self.say(template, it=subject, rest=rest)

    def _continuation(self, fact: Fact, after_is: bool) -> str:
        phrasing = phrases.FACTS[fact.key]
        if after_is and phrasing.after and phrasing.predicate:
            return self.say(" and | and |, |, and | and {is} ") + self.say(phrasing.after, fact)
        return self.say(" and | and |, and |, ") + self._statement(fact, self.agreement["it"])

    def _with_view(self, text: str, facts: Sequence[Fact]) -> str:
        faced = next((fact.faced for fact in facts if fact.faced), None)
        if faced is None:
            return text
        roll = self.speaker.rng.random()
        if roll < 0.2:
            return self.say(phrases.VIEW_LAST, text=text.rstrip(".?"), a=faced)
        if roll < 0.3:
            return self.say("(face|look at|turn towards) {a}. {text}", text=text, a=faced)
        return self.say(phrases.WITH_VIEW, text=text, view=self.say(phrases.FACING, a=faced))
