"""The phrasing of referring sentences, as templates for `wording.expand`.

Slots: {a} and {b} are anchors; {it}, {is}, {has}, {this} and {them} agree with the target; {er} is "er" or "est".
"""

from __future__ import annotations

from typing import NamedTuple


class Phrasing(NamedTuple):
    """The ways to say a fact: before the noun, after it, and as a sentence other than "it is" with one of those."""

    before: str = ""
    after: str = ""
    sentence: str = ""
    definite: bool = False  # "the largest", never "a largest"
    predicate: bool = True  # Whether `after` can follow "it is".


def _side(side: str) -> Phrasing:
    """Something to the left of a bed has the bed on its right."""
    other = "right" if side == "left" else "left"
    return Phrasing(
        after=f"(to the|to the|to the|on the|just to the|) {side} of {{a}}|(to the|to the|on the|) {side} of {{a}}|"
        f"(to|on) the {side} (side|side|hand side) of {{a}}",
        sentence=f"({{a}} is|there is {{a}}) (to|on) (the {other} of {{them}}|its {other})|"
        f"(to|on) (the {other} of {{them}}|its {other}|the {other})(,|) (there |)is {{a}}",
    )


def _end(side: str) -> Phrasing:
    return Phrasing(
        before=f"{side}|{side}|{side}most|{side}most|far {side}|{side} most|{side} hand",
        sentence=f"{{it}} {{is}} the (one |)(on the {side}|{side}most one|{side} one|(first|last) one on the {side})",
        after=f"on the {side}|on the {side}|on your {side}|in the {side} corner|at the {side} end|"
        f"(on|to|at) the (far |){side}|on the {side}( hand|) side|"
        f"(farthest|furthest|all the way) to the {side}",
        definite=True,
    )


def _most(adjectives: str) -> Phrasing:
    return Phrasing(before=adjectives, definite=True)


def _negated(words: str) -> Phrasing:
    after = f"(that {{is}} |which {{is}} |)not ({words}) {{a}}"
    return Phrasing(after=after, sentence=f"({{it}} {{is}} |)not (the one |)({words}) {{a}}", predicate=False)


FACTS = {
    "closest": Phrasing(
        after="closest to {a}|closest to {a}|closest to {a}|nearest( to|) {a}|"
        "(toward|on the side of the room with|(clos|near){er} to the wall with) {a}|(clos|near){er} to {a}|"
        "(that|which) {is} (the |)(clos|near){er} to {a}",
        sentence="{it} {is} (the one |the |)(clos|near){er} to {a}|of all of them {it} {is} (closest|nearest) to {a}",
        predicate=False,
    ),
    "farthest": Phrasing(
        after="farthest from {a}|farthest from {a}|furthest from {a}|(farth|furth){er} (away |)from {a}|"
        "(the farthest|the furthest|most distant) from {a}|(that|which) {is} (the |)(farth|furth){er} (away |)from {a}",
        sentence="{it} {is} (the one |the |)(farth|furth){er} (away |)from {a}",
        predicate=False,
    ),
    "near": Phrasing(
        after="next to {a}|next to {a}|next to {a}|(near|beside|by) {a}|(near|beside|by) {a}|"
        "(close to|right next to|adjacent to|right by|alongside|directly next to|touching|against|nearby|very close "
        "to|just past|up against|at the side of|on one side of|a step away from|neighboring|bordering) {a}",
        sentence="there is {a} (next to|beside|near|close to) {them}|{a} is (next to|beside|by) {them}|"
        "{it} {has} {a} (next to|beside) {them}|(next to|beside|near) {them}(,|) (there |)is {a}",
    ),
    "not_near": Phrasing(
        after="(that {is} |which {is} |)(not|not|nowhere) near {a}|(that {is} |)not (next to|by|beside|close to) {a}|"
        "(away|far|far away) from {a}|(without|that does not have|that doesn't have) {a} (next to|near|beside) {them}",
        sentence="{it} {is} not (the one |)(next to|near|by|close to) {a}|not the one (next to|near|by) {a}",
        predicate=False,
    ),
    "on": Phrasing(after="on {a}|on {a}|on {a}|on top of {a}|(sitting|resting|placed|lying) on( top of|) {a}|atop {a}"),
    "not_on": Phrasing(after="(that {is} |)not on {a}", sentence="{it} {is} not on {a}", predicate=False),
    "not_holds": Phrasing(
        after="(without|that does not have|that doesn't have|which does not contain) {a}( on {them}| on top|)",
        sentence="{it} (does not|doesn't) have {a}( on {them}|)|not the one with {a}( on {them}|)",
        predicate=False,
    ),
    "not_seats": Phrasing(
        after="(without|that does not have|that doesn't have) {a}( at {them}| by {them}| in front of {them}|)",
        sentence="{it} (does not|doesn't) have {a}|not the one with {a}",
        predicate=False,
    ),
    "not_at": _negated("at|pushed under|in front of|around"),
    "not_under": _negated("under|below|beneath"),
    "not_above": _negated("above|over"),
    "in": Phrasing(after="(in|on|on|inside|sitting in) {a}"),
    "upon": Phrasing(after="(on|on|on|on|sitting on|lying on|resting on|placed on) {a}"),
    "on_side": Phrasing(after="on the {b} (side|side|end|hand side) of {a}|on {a}, (on|to) the {b}"),
    "carries": Phrasing(
        after="with {a} on {them}|(with|holding) {a}|that {has} {a} on {them}",
        sentence="{it} {has} {a} on {them}|there is {a} on {them}",
        predicate=False,
    ),
    "at_end": Phrasing(after="(at|on) (the|the|one|the far) end of {a}|at the head of {a}|on the short side of {a}"),
    "at_foot": Phrasing(after="(at|at|by|near) the (foot|foot|end) of {a}"),
    "opposite": Phrasing(
        after="(across from|across from|opposite|directly opposite|across the room from|over the way from) {a}"
    ),
    "holds": Phrasing(
        after="with {a} on (top of |){them}|with {a} on {them}|with {a}( on top|)|that {has} {a} on {them}|holding {a}",
        sentence="{it} {has} {a} on (top of |){them}|there is {a} (sitting |)on (top of |){them}|{a} is on {them}",
        predicate=False,
    ),
    "empty": Phrasing(
        before="empty", after="with nothing on {them}", sentence="there is nothing on {them}", predicate=False
    ),
    "under": Phrasing(
        after="(under|under|below|below|beneath|underneath|directly under|right below) {a}",
        sentence="there is {a} (above|over) {them}|{a} is (above|over) {them}",
    ),
    "above": Phrasing(
        after="(above|above|above|over|directly above|hanging above|hanging over|mounted above) {a}",
        sentence="there is {a} (under|below|beneath) {them}|{a} is (under|below) {them}",
    ),
    "at": Phrasing(
        after="(at|at|at|pulled up to|placed at|by|on one side of|in front of|in front of|facing|under|behind) {a}|"
        "(at|(tucked|slid|pushed|shoved) (under|in at|into|up to)|one of those around|on the long side of) {a}"
    ),
    "seats": Phrasing(
        after="with {a} (at|by|next to|pulled up to|in front of|under) {them}|(with|that {has}) {a}",
        sentence="there is {a} (at|by) {them}|{it} {has} {a} (at|next to) {them}",
        predicate=False,
    ),
    "surrounded": Phrasing(
        after="surrounded by {a}", sentence="there are {a} around {them}|{it} {has} {a} around {them}"
    ),
    "facing": Phrasing(after="(facing|facing|turned towards|pointed at|facing toward) {a}"),
    "between": Phrasing(after="(between|between|between|in between|right between|sandwiched between) {a} and {b}"),
    "between_twins": Phrasing(after="(between|between|in between|in the middle of) (the two|two|two|the) {a}"),
    "alone": Phrasing(
        before="lone|single|isolated",
        after="(all |)by itself|on its own|(away|apart) from the others",
    ),
    "corner": Phrasing(after="(in|in|in|at|near) (the|the|the|a) corner( of the room|)"),
    "middle": Phrasing(after="in the (middle|middle|center|center|centre) of the (room|room|room|floor)"),
    "against_wall": Phrasing(
        after="(against|against|up against|along|by|next to|touching|backed up to) (the|the|the|a|the far) wall"
    ),
    "off_wall": Phrasing(
        after="(that {is} |)not (against|touching|by) (the|a) wall|away from the walls",
        sentence="{it} {is} not (against|touching) (the|a) wall",
        predicate=False,
    ),
    "on_wall": Phrasing(after="(on|on|on|mounted on|hanging on|attached to) (the|the|the|a) wall"),
    "on_floor": Phrasing(after="(on|on|on|sitting on|down on) the (floor|floor|ground)"),
    "on_ceiling": Phrasing(before="ceiling|overhead", after="(on|hanging from) the ceiling"),
    "adjective": Phrasing(before="{a}"),
    "colour": Phrasing(before="{a}", sentence="{it} {is} {a}( in color| colored||||)"),
    "shape": Phrasing(before="{a}", sentence="{it} {is} {a}( in shape||)"),
    "part": Phrasing(after="with {a}", sentence="{it} {has} {a}", predicate=False),
    "largest": _most("larg{er}|larg{er}|bigg{er}|bigg{er}|large|big"),
    "smallest": _most("small{er}|small{er}|small{er}|small|small|little"),
    "tallest": _most("tall{er}|tall{er}|tall"),
    "shortest": _most("short{er}|short{er}|short"),
    "longest": _most("long{er}|long{er}|long|wid{er}|wide"),
    "narrowest": _most("narrow{er}|narrow|skinny"),
    "darkest": _most("dark{er}|dark{er}|dark|dark colored"),
    "lightest": _most("light{er}|light{er}|light colored|light{er} colored|bright{er}"),
    "highest": Phrasing(
        "high{er}|high{er}|upper|top|topmost",
        "on top|high{er} up|at the top|above the other|stacked on top|up high|clos{er} to the ceiling",
        definite=True,
    ),
    "lowest": Phrasing(
        "low{er}|low{er}|bottom",
        "on the bottom|below the other|underneath|down low|clos{er} to the (floor|ground)",
        definite=True,
    ),
    "left": _side("left"),
    "right": _side("right"),
    "front": Phrasing(
        after="(directly |right |just ||||)in front of {a}", sentence="(there is {a}|{a} is) behind {them}"
    ),
    "behind": Phrasing(
        after="(directly |right |just ||||)behind {a}|(in|at the) back of {a}",
        sentence="(there is {a}|{a} is) in front of {them}",
    ),
    "leftmost": _end("left"),
    "rightmost": _end("right"),
    "centremost": Phrasing("middle|middle|center|central", "in the (middle|center)", definite=True),
    "nth": Phrasing(after="{a} from the {b}", sentence="{it} {is} (the |){a} (one |)from the {b}"),
    "closest_to_me": Phrasing(
        "(clos|near){er}", "(clos|near){er} to (me|me|you|us|the robot|where i am)", definite=True
    ),
    "farthest_from_me": Phrasing("(farth|furth){er}", "(farth|furth){er} (away |)from (me|me|you)", definite=True),
    "my_front": Phrasing(after="(right |directly |||)in front of (me|me|you)|(straight |)ahead( of me| of you|)"),
    "my_behind": Phrasing(after="(right |||)behind (me|me|you|the robot)"),
    "my_left": Phrasing(after="(on|to) (my|my|your) left( side|||)"),
    "my_right": Phrasing(after="(on|to) (my|my|your) right( side|||)"),
}

SHAPES = {"round": "round|round|circular", "l-shaped": "l-shaped|l shaped", "rectangular": "rectangular"}
COLOURS = {
    "grey": "gray|grey",
    "beige": "beige|beige|tan|tan|cream|light brown",
    "white": "white|white|white|white|off white",
}
SHADED = ("brown", "grey", "blue", "green")
ANY_COLOUR = (
    "black|black|white|white|brown|brown|gray|grey|wooden|wooden|blue|red|green|beige|tan|dark brown|dark|silver"
)
ORDINALS = ("first", "second", "third", "fourth")

FACING = (
    "facing {a}|facing {a}|(when|while|if) (facing|looking at) {a}|looking at {a}|"
    "(if|when|as) you (face|are facing|look at|are looking at) {a}|(staring at|turned to|with your face to) {a}|"
    "(facing|looking at) the wall with {a}( on it|)|(standing|if you stand) (in front of|facing|before) {a}|"
    "(standing|when standing) in the (middle|center) of the room( and|,|) facing {a}"
)
WITH_VIEW = "{view}, {text}|{view}, {text}|{view}, {text}|{view} {text}"
VIEW_LAST = "{text} (when|if you are|while|when you are) (facing|looking at) {a}"

FROM_STANDPOINT = (
    "((if|when|as|while) i am |imagine i am |i am |when |||){situation}(,|,|,|.|) {text}(.|)|"
    "((if|when|as|while) i am |){situation}(,|,|.|) {text}(.|)|{text} (when|if|as|while) i am {situation}(.|)"
)
UNMAPPED = (
    "label|sticker|logo|stripe|handle|knob|stain|shadow|gap|pattern|note|cord|cover|lid|leg|armrest|drawer|hook|panel"
)
WITH_UNMAPPED = (
    "(it|the {noun}) (has {a}( on it| on top| near it|)|is (next to|near|under|beside|to the (left|right) of|by) {a})|"
    "there is {a} (on|near|behind|above|next to|in front of) it|(it|the {noun}) (looks like|is shaped like) {a}"
)

COMMAND = (
    "(find|find|find me|show me|locate|choose|choose|select|pick|point to|look for|look at) {np}(.|)|"
    "(go to|go to|navigate to|drive to|move to|walk over to|take me to|head to|approach) {np}(.|| please|, please)|"
    "(please|can you|could you|robot,) (find|show me|go to|locate) {np}|"
    "(where {is}|i am looking for|i'm looking for|i need|i want|you want|you are looking for) {np}|"
    "({it} {is}|it's|{this} {is}) {np}."
)
PLAIN = "{np}|{np}|{np}|{np}.|{np}.|(it is|it's|its) {np}(.|)|(choose|select|pick|click) {np}(.|)"
# The anchor {a} comes first, and {rest} relates the target to "it".
ANCHOR_FIRST = (
    "(there is|you will see|look for|first find|start at|notice|this room has) {a}(.|,) "
    "((the (one|item|thing) (i mean|you want|to pick) is|you want|pick|choose|i mean|then find|now take) the {noun} "
    "{rest}|the {noun} {rest} is (the one|the target|what you want|the right one))."
)
INVERTED = "{rest}(,|) (there is|is|stands|sits|you will find) (a|the|this) {noun}(.|)"
CLAUSE = "(that|that|which) {is} {rest}"
ANY_OF_SEVERAL = "{some}|the {nouns}|the {nouns}|the ({count}|{count}|set of) {nouns}"
STATEMENT = "(the|the|this|the correct|the target) {noun} {is} {rest}.|the {noun} (you want|i mean) {is} {rest}."
AMONG = (
    "(of|out of|among) the {count} {nouns}, (choose |pick |it is |find ||)the {one}(.|)|"
    "(find|look for|locate) the (row|group|set|line) of {count} {nouns}(.|,) (it is|choose|you want|) the {one}.|"
    "the {one} (of|in) the (row of |group of |){count} {nouns}|"
    "there are {count} {nouns}(.|,) (choose|pick|select|i want|you want|it is) the {one}."
)
OF_THE = "the {before} of the {count} {nouns}"
EVERY = "(all the {before} {nouns}|all (the|of the|) {before} {nouns}|(every|each) {before} {noun}) {after}"
BOTH = "(both|both of the|the two) {before} {nouns} {after}"
NEED = "(i want|i need|i would like|find something|find me a place|i need something|show me where) to {purpose}"
THING = "thing|thing|object|object|item"

INTRODUCTION = (
    "{this} {is} {some}.|{this} {is} {some}.|{this} {is} {some}.|there {is} {some}.|there {is} {some}.|{some}.|"
    "({it} {is}|the object is|it's|i am looking for|find|you will see|we have) {some}."
)
DEFINITE_INTRODUCTION = "({this} {is}|{it} {is}|find|choose|look for|select|the object is|||) {some}."
PREDICATE = "{it} {is} {rest}|{it} {is} {rest}|{it} {is} (located|placed|situated|positioned|found) {rest}"
# A phrase that starts with one of these cannot follow "is located" or "sits".
NOT_PLACES = tuple(
    "sitting resting placed lying hanging mounted facing turned pointed surrounded attached touching pulled".split()
)
ASIDES = (
    "{it} {is} (easy to see|in plain view|in this room|in good condition|hard to miss)|"
    "{it} {is} in (the|this|a) {room}|{it} {is} in (the|this|a) {room}|"
    "{it} {is} (on|at|towards) the (north|south|east|west|northern|southern|eastern|western) (side|end) of the room|"
    "there is a (light switch|power outlet|cable|vent|sticker|power cord|socket|pipe) (nearby|near {them}|close by)|"
    "{it} {is} (used|meant|good) for (everyday use|storing things|holding things|work|guests|decoration)|"
    "{it} {is} (made of (wood|metal|plastic|fabric)|like the others|one of several|turned a little|at an angle)|"
    "{it} (looks|seems) (new|old|used|a bit blurry|clean|worn)|(part of {them}|one side) is (missing|hard to see)"
)

# The turn before a follow-up, about {a}.
EARLIER_REQUEST = "{a}|(find|go to|show me|look at) {a}"
EARLIER_QUESTION = "(can|do) you see {a}?"
AGAIN = "(go to|show me|find|take me to|point to|drive to) (it|it|that|that one)( again| please||)|where is it?"
FOLLOW_UP = "(now |and |then |now find |and now |ok, |what about ||){np}"
THE_OTHER = "(no, |not that one, |now |and ||)the other (one|one|{noun})"
