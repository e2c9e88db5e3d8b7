"""The phrasing of questions, as templates for `wording.expand`.

Slots: {a}, {b} and {c} are noun phrases, and {is} agrees with {a}; {some} is "a chair"; {nouns} is a plural.
"""

_HERE = "( in the room| in the room| in the room| in this room| here| in here| in the scene|||)"

EXISTS = (
    "{is} there {some} in the room?|{is} there {some} in the room?|{is} there {some}" + _HERE + "?|"
    "{is} there {some}" + _HERE + "?|(can|do) you see {some}" + _HERE + "?|"
    "(does (the|this) room (have|contain)|do we have|can i find) {some}?|"
    "(are there|do you see) any {nouns}" + _HERE + "?|(is there any {noun}|tell me if there {is} {some})" + _HERE + "?"
)
COUNT = (
    "how many {nouns} are there?|how many {nouns} are there?|how many {nouns} are there" + _HERE + "?|"
    "how many {nouns} are (in the room|in this room|here|in the scene)?|"
    "how many {nouns}( can you see| do you see| can be seen| does the room have| can you find|)?|"
    "(count the|what is the (total |)number of|tell me the number of) {nouns}" + _HERE + "?"
)
COUNT_RELATED = "how many {nouns} are {relation} {a}?"
COUNT_AT_TABLE = "how many {nouns} (surround|are surrounding) {a}?|{a} {is} surrounded by how many {nouns}?"
COLOUR = (
    "what (color|color|color|colour) {is} {a}?|what (color|color|color|colour) {is} {a}?|"
    "(what is|what is|what's) the (color|color|colour) of {a}?|{a} {is} what color?|"
    "(which color {is}|tell me the color of) {a}?"
)
COLOUR_OF_KIND = "what color {noun} {is} {rest}?"
SHAPE = "what shape {is} {a}?|what is the shape of {a}?|what (shape|kind of shape) does {a} have?"
TYPE = "what (type|kind|type|kind|sort) of {noun} {is} {rest}?"
MEASURE = {"height": "how (tall|high) {is} {a}?|what is the height of {a}?", "length": "how (long|wide) {is} {a}?"}
SIZE = "{is} {a} (big or small|large or small|small or large)?|(what size {is}|how big {is}|what is the size of) {a}?"
EITHER = "{is} {a} {b} or {c}?"
VERIFY = "{is} {a} {rest}?"
VERIFY_EXISTS = "{is} there {some} {rest}?|{is} there {some} {rest}?|(can|do) you see {some} {rest}?"

RELATIONS = {
    "on": "on|on|on|on top of|sitting on|placed on",
    "under": "under|under|below|beneath|underneath",
    "above": "above|above|over|hanging above|mounted above|on the wall above",
    "near": "next to|next to|next to|near|beside|close to|by|right next to",
    "far": "far from|far from|far away from|a long way from",
    "at": "at|around|around|next to",
    "left": "to the left of|to the left of|on the left of|left of|on the left side of",
    "right": "to the right of|to the right of|on the right of|right of|on the right side of",
    "front": "in front of",
    "behind": "behind",
    "closest": "closest to|closest to|nearest to",
}
WHAT_IS = (
    "(what is|what is|what is|what's|what is located|what object is|what item is|what can be found|which object is) "
    "{relation} {a}?"
)
IS_WHAT = "{a} {is} {relation} what( object||)?|what {is} {a} {relation}?"
SUPPORT = (
    "what {is} {a} (sitting |placed |resting |||)on( top of||)?|{a} {is} on( top of|) what?|on what {is} {a}( placed|)?"
)
BETWEEN = "what (is|is|sits|object is|is located) (in |||)between {a} and {b}?"
BETWEEN_WHAT = "{a} {is} between {b} and what( else|)?"
AT_TABLE = "what (surrounds|is around|is placed around|is at) {a}?|what {is} {a} surrounded by?"
IN_PLACE = "what (is|is|object is|is located|piece of furniture is) {rest}?"
WHERE = (
    "where {is} {a}?|where {is} {a}?|where {is} {a} (located|located|placed|in the room)?|"
    "(where can i find|what is the (location|position) of) {a}?"
)
WHICH_SIDE = "(on |)(which|what) side of {b} {is} {a}( located| on|)?|{a} {is} on (which|what) side of {b}?"
PLACES = {
    "corner": ("in corner", "corner", "in corner of room", "corner of room"),
    "middle": ("middle of room", "center of room", "in middle of room", "in center of room"),
    "on_ceiling": ("on ceiling", "ceiling"),
    "on_wall": ("on wall", "wall"),
    "against_wall": ("against wall", "by wall"),
    "on_floor": ("on floor", "floor"),
}
COMPARATIVES = {
    "largest": "bigger|larger",
    "smallest": "smaller",
    "tallest": "taller",
    "shortest": "shorter",
    "highest": "higher up",
    "darkest": "darker",
}
WHICH_IS = "(which|what|which one) is {more}(,|:) {a} or {b}?"
IS_MORE = "{is} {a} {more} than {b}?"
MORE_OF = "are there more {a} than {b}( in the room|)?"
LARGEST = "(what|which) is the (largest|biggest) (object|thing|piece of furniture)" + _HERE + "?"
USE = (
    "(what can i use|what could i use|what do i need|what is there|what in the room can i use|where (can|should) i go) "
    "to {purpose}?|i (want|need) to {purpose}. what (can|should) i use?"
)
ROOM_TYPE = (
    "what (kind|type|sort) of (room|room|place) is (this|this|it)?|(what|which) room (is this|am i in|are we in)?|"
    "where (am i|are we)?|what is this (room|place)?"
)
IS_ROOM = "is this (room |)a {room}?|(am i|are we) in a {room}?"
DESCRIBE_ROOM = (
    "(describe|please describe|can you describe|tell me about|summarize) (the|this) (room|room|scene).|"
    "what (do you see|can you see|is in (the|this) room)?|what does (the|this) room look like?"
)
DESCRIBE = "(describe|please describe|can you describe|tell me about) {a}.|what does {a} look like?"

FOLLOW_UPS = {
    "colour": "(and |)what (color|color|colour) is (it|it|that)?|(and|what is) its color?",
    "where": "(and |)where is (it|it|that)( located||)?",
    "count": "how many( are there| of them are there| of them||)?",
    "near": "(and |)what is (next to|near|beside) it?",
    "on": "(and |)what is on( top of|) it?",
}
WHAT_ABOUT = "(and|what about|how about) {a}?"

SITUATIONS = {
    "seated": "(i am|i am|i'm) (sitting|seated|sitting down) on {a}",
    "by": "(i am|i am|i'm) standing (by|next to|beside|near) {a}( and|,|) (facing|looking at) {b}",
    "facing": "(i am|i am|i'm) (facing|standing in front of|standing facing|looking at) {a}",
    "entering": "i (am walking|just walked|am coming) into the room through {a}|i am standing with my back to {a}",
}
SITUATION_DETAIL = "( and there is| with|, while there is|, and i have) {a} {side}"
MY_SIDES = {
    "left": "(on|to) my left|(on|to) my left|on my left side|(at|in) my (9|nine) o'clock",
    "right": "(on|to) my right|(on|to) my right|on my right side|(at|in) my (3|three) o'clock",
    "front": "in front of me|in front of me|(directly in front of|ahead of) me|(at|in) my (12|twelve) o'clock",
    "behind": "behind me|behind me|directly behind me|(at|in) my (6|six) o'clock",
}
WHICH_WAY = "(which|what) (direction|way) should i (go|turn|walk) to (reach|get to|find) {a}?"
DIRECTIONS = {"left": ("left",), "right": ("right",), "front": ("forward", "front"), "behind": ("backward", "behind")}
ODD_OR_EVEN = "is the (number|amount) of {nouns} {side} (odd or even|even or odd)?"
