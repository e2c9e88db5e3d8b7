"""Requests that no scan can answer, and questions about things that are not there."""

from __future__ import annotations

import re
import string
from dataclasses import replace

from vl3d_ros.language.intents import Asked
from vl3d_training.language import nouns
from vl3d_training.language.asking import question
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Question

_ABOUT_AN_OBJECT = (
    "(who|which company) (owns|made|bought|moved|uses|cleaned|left|broke|designed|last touched) {a}?|whose is {a}?",
    "how (much|much money) (does|did|would) {a} (cost|weigh|sell for)?|how (old|heavy|expensive|hot|cold|loud) is {a}?",
    "what (brand|model|make|price|age|weight|temperature) is {a}?|"
    "what is the (brand|price|weight|serial number) of {a}?",
    "(when|why|where) was {a} (bought|made|built|cleaned|installed|repaired|invented)?|why is {a} (here|there|broken)?",
    "is {a} (safe|safe to use|working|broken|locked|plugged in|charged|expensive|comfortable|stable|new|mine|hot|wet|"
    "heavy|for sale|switched on|fresh|dangerous|waterproof)?|does {a} (work|smell|leak|need repair|belong to me)?",
    "(can|will|would) {a} (hold my weight|fall over|break|catch fire|last long|fit in my car)?",
    "what (is written on|does it say on|is hidden inside|is the password for) {a}?|"
    "what does {a} (smell|taste|sound) like?",
    "how many (legs|drawers|buttons|screws|pages|wheels|handles|layers|panes|knobs) does {a} have?",
    "(do you like|should i (buy|sell|replace|keep)|how do i (fix|clean|install|assemble)) {a}?",
    "(bring me|pick up|clean|open|move|throw away|turn off|push) {a}( please|)(.|)",
)
_ABOUT_THE_WORLD = (
    "is it (safe|ok|okay|dangerous|legal|allowed|wise) to (drive|go|move|walk|turn|back up|reverse|enter|continue|"
    "speed up)"
    "( forward| ahead| left| right| here| now| on|)?",
    "(can|should|may) (i|we|you|the robot) (safely |)(drive|move|go|proceed|pass|keep going)( forward| ahead| "
    "through| now|)?",
    "is the (path|way|route|floor|road|ground)( ahead|) (clear|safe|free|slippery|wet|blocked)?|"
    "will (i|you|we) (crash|collide|fall)?",
    "what (time|day|year|date|month|season) is it( now| today|)?|"
    "what is the (time|date|weather|temperature|news|humidity)( like| today| outside| in here|)?",
    "is it (raining|snowing|cold|warm|noisy|late|sunny|night|going to rain)( outside| in here| today|)?",
    "who (lives|works|sleeps|was|is coming|has been) (here|in this room)?|"
    "who (are you|am i|is the president|won the game|wrote this)?",
    "what is (your name|my name|the meaning of life|the wifi password|love|two plus two|17 times 3|your battery "
    "level|your job)?",
    "(what|which) is the (capital|population|currency|largest city) of (france|peru|japan|kenya|canada)?",
    "how (are you|do you feel|old are you|do i cook rice|does gravity work|much is the rent|far is the moon|tall is "
    "everest)?",
    "how many (days are in a year|planets are there|people live in china|hours do cats sleep|languages do you speak)?",
    "what (happened|will happen|did i do|should i (eat|wear|do)|did you hear|was here) (yesterday|tomorrow|last "
    "night|today|before)?",
    "(tell me a (joke|story|secret)|sing( a song|)|write a poem|play some music|call my (mother|boss)|set a timer|"
    "order a pizza)(.|)",
    "(hello|hi|hey there|good morning|thanks|thank you|goodbye|ok|yes|no|never mind|test|help|stop|hmm|what|why)(.|"
    "!|?|)",
    "(why|how come) (is the sky blue|do birds sing|is it so quiet|are we here)?|"
    "do you (dream|love me|believe in ghosts)?",
    "(is there|do you smell|can you hear) (a gas leak|any noise|radiation|wifi|an echo|a draft)?",
)
_OTHER_LANGUAGES = (
    "(wo ist|wo steht|wie hoch ist|welche farbe hat) (der tisch|der stuhl|das bett|die lampe|das sofa|die tür)?",
    "(wie viele|gibt es) (stühle|fenster|tische|bilder)( gibt es| hier| im zimmer|)?",
    "(où est|où se trouve|de quelle couleur est|y a-t-il) (la table|le lit|la chaise|une porte|le canapé)?",
    "combien (de chaises|de tables|de fenêtres)( y a-t-il| dans la pièce|)?",
    "(dónde está|de qué color es|hay|cuántas|qué hay en) (la mesa|la cama|una silla|sillas hay|el sofá|la puerta)?",
    "(dov'è|di che colore è|quante|c'è) (il tavolo|la sedia|sedie ci sono|un letto|il divano)?",
    "(onde está|qual é a cor da|quantas) (a mesa|cadeira|cadeiras existem|a porta)?|"
    "waar (is|staat) de (stoel|tafel|deur)?",
    "(gdzie jest|ile jest) (stół|krzeseł|łóżko)?|var är (bordet|stolen|sängen)?|(masa|sandalye) nerede?",
    "(где|сколько|какого цвета) (стол|стульев|диван|кровать)?|"
    "(桌子|椅子|沙发|床)(在哪里|有几个|是什么颜色)?|(いす|机)はどこですか",
)
_FILLERS = (
    "the of blue is why seven quickly and banana under very sleep if green what cloud on idea how a music".split()
)
_DEFINITE = r"\bthe (?:\w+ )??({nouns})\b"


def unanswerable(speaker: Speaker) -> Question:
    rng, form = speaker.rng, speaker.pick({"object": 4, "world": 5, "foreign": 1.3, "letters": 0.6, "words": 0.6})
    if form == "letters":
        text = " ".join(
            "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(rng.randint(1, 4))
        )
    elif form == "words":
        text = " ".join(rng.sample(_FILLERS, rng.randint(2, 7))) + speaker.say("?|")
    elif form == "object" and speaker.layout.named:
        text = speaker.say(rng.choice(_ABOUT_AN_OBJECT), a=f"the {speaker.noun(speaker.any_object())}")
    else:
        text = speaker.say(rng.choice(_OTHER_LANGUAGES if form == "foreign" else _ABOUT_THE_WORLD))
    return question(text, ["unknown"], (), "unanswerable", Asked.UNKNOWN)


def with_other_noun(speaker: Speaker, text: str, place: int, other: str) -> str | None:
    """The text with one of its definite nouns, counted from the start or the end, changed for another."""
    words = sorted((word for word in speaker.layout.members if word in text), key=len, reverse=True)
    found = list(re.finditer(_DEFINITE.format(nouns="|".join(map(re.escape, words))), text)) if words else []
    if not -len(found) <= place < len(found):
        return None
    start, end = found[place].span(1)
    return text[:start] + (nouns.plural(other) if nouns.is_plural(found[place][1]) else other) + text[end:]


def about_something_absent(speaker: Speaker, asked: Question) -> Question | None:
    """The same question, about a thing that the room lacks."""
    assert asked.intent is not None
    place = -1 if asked.intent.anchor is not None and speaker.chance(0.4) else 0
    absent = speaker.absent_noun()
    text = absent and with_other_noun(speaker, asked.text, place, absent)
    if not text or asked.history or asked.intent.asked in (Asked.UNKNOWN, Asked.PARITY, Asked.FREE_TEXT):
        return None
    if speaker.chance(0.2):
        text = text.replace(f"the {absent}", f"my {absent}")
    intent = replace(asked.intent, focus=(), anchor=None, is_absent=True)
    return replace(asked, text=text, answers=("not found",), evidence=(), tags=("absent",), intent=intent)
