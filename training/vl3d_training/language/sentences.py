"""Put a noun and its facts into words, briefly or at length."""

from __future__ import annotations

from collections.abc import Sequence

from vl3d_training.language import nouns, phrases
from vl3d_training.language.facts import Fact
from vl3d_training.language.speaker import Speaker
from vl3d_training.language.wording import number_word

_SINGULAR = {"it": "it", "is": "is", "has": "has", "this": "this", "them": "it"}
_PLURAL = {"it": "they", "is": "are", "has": "have", "this": "these", "them": "them"}
# English puts size before shape, and shape before colour. Superlatives come first.
_ADJECTIVE_ORDER = {"adjective": 1, "shape": 2, "colour": 3}


class Sentence:
    """The words for one target. `plural` makes the verbs agree with several."""

    def __init__(self, speaker: Speaker, noun: str, plural: bool = False) -> None:
        self.speaker, self.noun = speaker, noun
        self.agreement = _PLURAL if plural or nouns.is_plural(noun) else _SINGULAR

    def say(self, template: str, fact: Fact | None = None, **slots: str) -> str:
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
        for fact in speaker.some(facts, len(facts)):
            is_adjective = not phrases.FACTS[fact.key].after
            (opening if is_adjective and speaker.chance(0.8) else rest).append(fact)
        parts = []
        if len(rest) > 1 and speaker.chance(0.35):
            parts.append(self._statement(rest.pop(), f"{self.say('the|the|this')} {self.phrase(opening, '')}") + ".")
        else:
            if len(rest) > 1 and phrases.FACTS[rest[-1].key].after and speaker.chance(0.4):
                opening.append(rest.pop())
            definite = any(phrases.FACTS[fact.key].definite or fact.among for fact in opening) or speaker.chance(0.08)
            template = phrases.DEFINITE_INTRODUCTION if definite else phrases.INTRODUCTION
            parts.append(self.say(template, some=self.phrase(opening, "the" if definite else "a")))
        while rest:
            subject = f"{self.say('the|the|this')} {self.noun}" if speaker.chance(0.22) else self.agreement["it"]
            text = self._statement(rest.pop(), subject)
            if rest and speaker.chance(0.55):
                text += self._continuation(rest.pop())
            parts.append(text + ".")
        if speaker.chance(0.04):
            parts.append(self.say(phrases.ASIDES, room=speaker.layout.room_kind or "room") + ".")
        return self._with_view(" ".join(parts), facts)

    def _statement(self, fact: Fact, subject: str) -> str:
        """A clause that states a fact. A subject other than "it" is always spoken, since it may be the only noun."""
        phrasing, it = phrases.FACTS[fact.key], self.agreement["it"]
        if phrasing.sentence and (not (phrasing.after and phrasing.predicate) or self.speaker.chance(0.2)):
            text = self.say(phrasing.sentence, fact, it=subject)
            return text if subject == it or subject in text else f"look for {subject}. {text}"
        if not phrasing.after:
            adjective = self.say(phrasing.before, fact)
            return self.say("{it} {is} the {x} one" if phrasing.definite else "{it} {is} {x}", it=subject, x=adjective)
        rest = self.say(phrasing.after, fact)
        if phrasing.definite and self.speaker.chance(0.6):
            return self.say("{it} {is} the one {rest}", it=subject, rest=rest)
        if rest.startswith(phrases.POSTURES):
            return self.say("{it} {is} {rest}", it=subject, rest=rest)
        if self.agreement is _SINGULAR and self.speaker.chance(0.15):
            return self.say(
                "(it's|it's|its|it sits|) {rest}" if subject == it else "{it} sits {rest}", it=subject, rest=rest
            )
        return self.say(phrases.PREDICATE, it=subject, rest=rest)

    def _continuation(self, fact: Fact) -> str:
        phrasing = phrases.FACTS[fact.key]
        if phrasing.after and phrasing.predicate:
            return self.say(" and | and |, |, and | and {is} ") + self.say(phrasing.after, fact)
        return self.say(" and |, and |, ") + self._statement(fact, self.agreement["it"])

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
