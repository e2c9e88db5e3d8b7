"""Every sentence that may move the robot. What these patterns do not spell out is refused.

Alternatives are separated by spaces, and an underscore joins the words of one.
"""

from __future__ import annotations

import re

from vl3d_ros.language.inflection import is_plural
from vl3d_ros.navigation import lexicon
from vl3d_ros.navigation.patterns import Pattern, either, optional, phrases, repeated, sequence, word

_KNOWN_WORDS: set[str] = set()


def _any_of(listed: str) -> Pattern:
    runs = [tuple(phrase.split("_")) for phrase in listed.split()]
    _KNOWN_WORDS.update(*runs)
    return phrases(runs)


def _nouns(listed: str) -> Pattern:
    """With their plurals. A word that is only part of a name, as in "tape_measure", stays free to be a new word."""
    names = _with_plurals(listed).split()
    _KNOWN_WORDS.update(names)
    return phrases([tuple(name.split("_")) for name in names])


def _with_plurals(nouns: str) -> str:
    plurals = (re.sub("(?<=[^aeiou])y$", "ie", noun) + "s" for noun in nouns.split())
    hissing = (noun + "es" for noun in nouns.split() if noun.endswith(("s", "x", "ch", "sh", "o")))
    return " ".join([nouns, *plurals, *hissing])


_THING_WORDS = frozenset(_with_plurals(lexicon.THINGS).split())
_QUALITY_WORDS = f"{lexicon.COLOURS} {lexicon.MATERIALS} {lexicon.QUALITIES}"
_MODIFIER_WORDS = frozenset(f"{_QUALITY_WORDS} {lexicon.RANKS} {lexicon.PURPOSES} other left right middle".split())


def _is_solid_compound(text: str) -> bool:
    """Two things in one word, such as "birdcage"."""
    return any(text[:cut] in _THING_WORDS and text[cut:] in _THING_WORDS for cut in range(3, len(text) - 2))


def _is_new(text: str) -> bool:
    """A word that may name anything: it has no other part in this grammar, and is not shaped like an adverb."""
    is_english = re.fullmatch("[a-z][a-z0-9\u00e0-\u00ff]+", text) is not None
    is_adverb = text.endswith(("ly", "ward", "wards", "wise", "where", "stairs", "doors", "side"))
    return is_english and not is_adverb and text not in _KNOWN_WORDS


def _is_only_a_modifier(text: str) -> bool:
    return text in _MODIFIER_WORDS and text not in _THING_WORDS and text not in lexicon.SIGNALS.split()


# These two only choose the status of a text that is already refused, and are never a new word.
NEGATION = either(
    _any_of("no not non dont cant wont cannot never nor neither nowhere nothing avoid avoiding without except but"),
    _any_of("instead rather_than other_than stay_away keep_away stay_off keep_off stay_out keep_out keep_clear"),
    word(lambda text: text.endswith("n't")),
)
STOP = _any_of("stop halt cancel abort freeze wait pause whoa hold_on hang_on hold_it stand_still stay")

# Nouns and what comes before them.
_COMMA, _AND, _OF, _THE = _any_of(","), _any_of("and"), _any_of("of"), _any_of("the")
_OWNER = word(lambda text: text.endswith("'s") and text not in _KNOWN_WORDS)
_DEFINITE = either(
    _any_of("the this that these those my our his her their"), sequence(optional(_any_of("the my")), _OWNER)
)
_INDEFINITE = _any_of("a an another some")
_YOUR = _any_of("your")
_NUMBER = either(_any_of("one two three four five six seven eight"), word(re.compile(r"\d+(\.\d+)?").fullmatch))
_DIGIT = word(re.compile("[1-9]").fullmatch)
_RANK = either(_any_of(lexicon.RANKS), sequence(_any_of("most least"), _any_of(f"distant {lexicon.QUALITIES}")))
_POSITION = _any_of("left right left_hand right_hand middle center centre central top bottom upper far near")
_QUALITY = sequence(optional(_any_of("very")), _any_of(_QUALITY_WORDS))
_QUALITIES = sequence(_QUALITY, repeated(optional(_COMMA), optional(_AND), _QUALITY))
_ADJECTIVE = either(_QUALITIES, _RANK, _POSITION, _any_of("other same previous only"))
_ADJECTIVES = repeated(_ADJECTIVE, optional(_COMMA, _ADJECTIVE))
_ROOM = _any_of(lexicon.ROOMS)
_QUOTE = _any_of('" \u201c \u201d')
_ANY_WORD = word(str.isalnum)
_QUOTED_NAME = sequence(_QUOTE, _ANY_WORD, optional(_ANY_WORD), optional(_ANY_WORD), _QUOTE)
_SOLID = either(_nouns(f"{lexicon.THINGS} {lexicon.PHRASAL_THINGS}"), word(_is_solid_compound))
_THING = either(_SOLID, _nouns(lexicon.SIGNALS))
_NEW_WORD = word(_is_new)
_COMPOUND = repeated(either(_THING, _ROOM, _any_of(lexicon.PURPOSES), _any_of(lexicon.MATERIALS)))
_GROUP_OF = sequence(_nouns(lexicon.GROUPS), _OF)
_MODIFIERS = sequence(
    optional(_ADJECTIVES, _GROUP_OF),
    _ADJECTIVES,
    _COMPOUND,
    optional(_any_of("shaped colored coloured sized"), _ADJECTIVES, _COMPOUND),
)
# A new word may come before a phrase's first noun, or be its only one. After a noun it could be anything: "the chair
# tomorrow", or "the glass tomorrow".
_NO_NOUN = optional(_ADJECTIVES, optional(_COMMA), word(_is_only_a_modifier))
_UP_TO_NEW_WORD = sequence(_NO_NOUN, _NEW_WORD)
# Nor may a phrase follow a noun: "the pull out couch" is a thing, and "the table pull out chair" a second command.
_UP_TO_PHRASE = sequence(_NO_NOUN, _nouns(lexicon.PHRASAL_PURPOSES))
_OPEN_MODIFIERS = sequence(optional(_NUMBER), optional(either(_UP_TO_NEW_WORD, _UP_TO_PHRASE)), _MODIFIERS)
_ARTICLE = either(_DEFINITE, _INDEFINITE)
_ONE = sequence(either(_THE, _any_of("that this")), _ADJECTIVES, _any_of("one"))
_BARE_THING = sequence(_MODIFIERS, _THING)
_KNOWN_THING = either(sequence(_ARTICLE, _OPEN_MODIFIERS, _THING), sequence(_ARTICLE, _ADJECTIVES, _QUOTED_NAME), _ONE)
_NEW_THING = sequence(either(_any_of("the my our"), _OWNER), _UP_TO_NEW_WORD)
# With no adjective: "the second floor" and "the next room" are elsewhere. The map numbers rooms of one kind.
_NUMBERED_ROOM = sequence(_any_of("room bedroom bathroom kitchen office hallway living_room dining_room"), _DIGIT)
_THE_ROOM = either(sequence(_DEFINITE, _ROOM), sequence(optional(_THE), _NUMBERED_ROOM))
_PRONOUN = _any_of("it them")
_PERSON = _any_of("me you us")

# Relations. Those that can only be spatial take any noun. Those that also serve time or manner take a known thing.
_SOME_THING = either(_KNOWN_THING, _PRONOUN, sequence(_NUMBER, _BARE_THING))
_ANYTHING = either(_SOME_THING, _NEW_THING, _THE_ROOM, _PERSON)
_PART = sequence(_ADJECTIVES, _any_of("left right front back rear middle center centre corner side top bottom edge"))
_END = sequence(_ADJECTIVES, _any_of("end foot head"))
_PLACE = either(
    sequence(either(_DEFINITE, _YOUR, _any_of("its")), _PART, optional(_OF, either(_SOME_THING, _THE_ROOM, _PERSON))),
    sequence(_THE, _END, _OF, either(_SOME_THING, _THE_ROOM)),
    sequence(_THE, _any_of("far_end left_end right_end")),
)
_SIDE = _any_of("left right")
_SPATIAL = either(
    _any_of("next_to closest_to nearest_to adjacent_to opposite_to attached_to"),
    _any_of("nearest beside behind beneath underneath opposite facing atop across_from in_front_of"),
    _any_of("on_top_of in_back_of far_from farthest_away_from furthest_away_from"),
    _any_of("farthest_from furthest_from farther_from further_from"),
    sequence(optional(_any_of("to_the on_the")), _SIDE, _OF),
)
_NEAR = _any_of("near near_to nearer nearer_to close_to closer_to")
_BETWEEN = sequence(
    _any_of("between in_between"),
    either(sequence(_ANYTHING, _AND, either(_ANYTHING, _BARE_THING)), _SOME_THING),
)
_ON_IT = sequence(_any_of("on in under above over behind beside near next_to around on_top_of in_front_of"), _PRONOUN)
_BELONGINGS = either(
    sequence(
        either(_KNOWN_THING, sequence(optional(_NUMBER), _BARE_THING)), repeated(optional(_COMMA), _AND, _KNOWN_THING)
    ),
    sequence(optional(_NUMBER), _BARE_THING, _AND, _BARE_THING),
    sequence(_ARTICLE, _QUALITIES, _any_of("top back front base")),
)
_RELATION = either(
    sequence(_SPATIAL, either(_ANYTHING, _PLACE)),
    sequence(_NEAR, either(_SOME_THING, _THE_ROOM, _PERSON, _PLACE)),
    sequence(_any_of("in inside by under below above over against up_against"), either(_KNOWN_THING, _PRONOUN)),
    sequence(_any_of("on at"), either(sequence(_ARTICLE, _OPEN_MODIFIERS, _SOLID), _ONE, _PRONOUN)),
    sequence(_any_of("in inside on by"), _THE_ROOM),
    sequence(_any_of("in on at by"), _PLACE),
    sequence(_any_of("to_the to_my to_your to_its"), _SIDE),
    _any_of("across_the_room"),
    _BETWEEN,
)
_POSTURE = _any_of("standing sitting lying hanging leaning resting mounted placed located parked tucked pushed")
_LOCATION = sequence(optional(either(_POSTURE, _any_of("right just directly"))), _RELATION)
_MEASURE = sequence(_NUMBER, _any_of("m cm metre metres meter meters feet inches"), _any_of("tall high wide long deep"))
_HAVING = sequence(_BELONGINGS, optional(either(_ON_IT, _any_of("on_top"))))
_PREDICATE = either(_LOCATION, _QUALITIES, _MEASURE, sequence(optional(_THE), _RANK))
# After one object, "around the table" is a route. After several, or after "that is", it is their place.
_AROUND = _any_of("around round along")
_SEVERAL_AROUND = sequence(
    _ARTICLE, _OPEN_MODIFIERS, word(lambda text: text in _THING_WORDS and is_plural(text)), _AROUND, _KNOWN_THING
)
_QUALIFIER = either(
    sequence(optional(_COMMA), _LOCATION, optional(_AND, _LOCATION)),
    sequence(_any_of("with holding containing covered_with covered_in full_of surrounded_by"), _HAVING),
    sequence(_OF, either(_BARE_THING, _KNOWN_THING, _THE_ROOM)),
    sequence(_any_of("made_of"), _QUALITIES),
    sequence(
        optional(_COMMA), _any_of("that_is which_is that's that_are which_are"), _PREDICATE, repeated(_AND, _PREDICATE)
    ),
    sequence(optional(_COMMA), _any_of("that which"), _any_of("stands sits lies hangs"), _RELATION),
    sequence(either(_POSTURE, _any_of("that_is which_is that's that_are which_are")), _AROUND, _KNOWN_THING),
    sequence(optional(_COMMA), _any_of("that_has which_has"), _HAVING),
    sequence(_any_of(", . ;"), _any_of("it_is it's"), either(_PREDICATE, _ONE)),
    sequence(_any_of(", . ;"), _any_of("it_has"), _HAVING),
    sequence(_COMMA, _ONE),
    sequence(_any_of("("), either(_ONE, _LOCATION, sequence(_ONE, _LOCATION)), _any_of(")")),
)
# "From the left" counts a row after "the second chair". Without a rank it would be the side to approach from.
_COUNTED = sequence(
    _THE, _RANK, _MODIFIERS, either(_THING, _any_of("one")), _any_of("from to"), either(_PLACE, _SOME_THING, _PERSON)
)
NAMED_TARGET = sequence(
    either(
        _KNOWN_THING,
        _NEW_THING,
        _COUNTED,
        _SEVERAL_AROUND,
        sequence(_any_of("one_of"), either(_KNOWN_THING, _SEVERAL_AROUND)),
        sequence(_THE, _RANK, _OF, _KNOWN_THING),
        _THE_ROOM,
        _PRONOUN,
        sequence(_YOUR, _BARE_THING),
        _any_of("another_one"),
    ),
    repeated(_QUALIFIER),
)
# Those who leave out the article of the target leave out the others too: "go to chair near window".
_TERSE_RELATION = sequence(either(_SPATIAL, _NEAR, _any_of("by on in under")), _MODIFIERS, _SOLID)
TARGET = either(NAMED_TARGET, sequence(_BARE_THING, repeated(either(_QUALIFIER, _TERSE_RELATION))))
# What is left of "come to a halt" or "return to start": the form of a target, but no object.
NO_OBJECT = sequence(
    optional(_INDEFINITE), _ADJECTIVES, optional(_NEW_WORD), either(_NEW_WORD, STOP, _any_of("rest base"))
)
PRONOUN_TARGET = either(_PRONOUN, _ONE, _any_of("another_one"))
REFERS_BACK = _any_of("it its them other another same previous")
# In these, "it" is the target itself.
OWN_PRONOUN = either(_any_of("it_is it_has"), sequence(_any_of("with has holding containing"), _BELONGINGS, _ON_IT))

# The verb, the courtesies, and what joins two steps.
_PAUSE = repeated(_any_of(", . ! : ;"))
_COURTESY = either(
    _any_of("please pls kindly hello hi hey hello_there hi_there hey_there ok okay alright all_right yes robot"),
    _any_of(
        "good_morning good_afternoon good_evening excuse_me thanks thank_you great good now so and just first next"
    ),
    _any_of("finally lastly let's let_us go_ahead_and can_you could_you would_you will_you can_we could_we shall_we"),
    _any_of("would_you_mind do_you_mind i_want_you_to i_need_you_to i'd_like_you_to i_would_like_you_to"),
    _any_of("be_so_kind_as_to possibly do_me_a_favour_and do_me_a_favor_and i_want_to i'd_like_to i_would_like_to"),
)
_GO = _any_of(
    "go move drive navigate head walk come proceed travel return roll get continue going moving driving heading coming "
    "navigating take_me lead_me bring_me guide_me take_us lead_us make_your_way find_your_way move_yourself"
)
_TO = _any_of("to toward towards next_to close_to closer_to near near_to beside by")
_STAND = sequence(optional(_any_of("go come"), optional(_AND)), _any_of("stand park"))
_STRAIGHT = repeated(_any_of("back over up on straight directly right"))
VERB = either(
    sequence(_GO, _STRAIGHT, _TO),
    sequence(_any_of("head heading make"), _STRAIGHT, _any_of("for")),
    sequence(_STAND, _any_of("next_to close_to near beside by at")),
    sequence(optional(_any_of("go")), _any_of("approach approaching visit visiting")),
)
FIND = sequence(optional(_any_of("go go_and try_to help_me")), _any_of("find find_me locate look_for search_for"))
# A reply to the robot's question. Some have no noun: "red", "in the kitchen". A mere "right" may mean "I see".
REPLY_OPENING = optional(_any_of("i_mean i_meant"))
REPLY = either(
    TARGET,
    sequence(_THE, _ADJECTIVE),
    sequence(_ADJECTIVE, _any_of("one")),
    _any_of(lexicon.COLOURS),
    sequence(_any_of("number"), word(str.isdecimal)),
)
REPLY_PLACE = _LOCATION
OPENING = repeated(_COURTESY, _PAUSE)
_FAREWELL = _any_of(
    "please pls now right_now right_away first next again thanks thank_you thanks_a_lot thank_you_very_much "
    "and_thank_you cheers robot will_you would_you could_you can_you if_you_please ok okay"
)
_THANKS = either(_any_of(", . ; ! ?"), _FAREWELL)
_ENDING = repeated(either(_THANKS, _any_of("for_me")))
_THEN = sequence(optional(_AND), _any_of("then after_that afterwards finally lastly"), _PAUSE)
# After "and" or "then", stopping is what the robot does anyway. After a mere comma it takes the instruction back.
_STAY = sequence(
    either(_AND, _THEN), optional(_any_of("just please")), _any_of("stop halt wait stay"), optional(_any_of("there"))
)
CLOSING = sequence(_ENDING, optional(_STAY, repeated(_THANKS)))
NEXT_VERB = sequence(
    _ENDING,
    either(
        sequence(either(_THEN, _any_of(", . ; ! and")), OPENING, VERB),
        sequence(_THEN, OPENING, _STRAIGHT, _any_of("to")),
    ),
)
# With no verb, a step needs its article: "then mop" is a command.
NEXT_WITHOUT_VERB = sequence(_ENDING, _THEN, optional(_any_of("finally")))
