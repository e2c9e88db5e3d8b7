"""The phrasing of questions, as templates for `wording.expand`.

Slots: {a}, {b} and {c} are noun phrases, and {is} agrees with {a}; {some} is "a chair"; {nouns} is a plural.
"""

from vl3d_ros.language.intents import Asked

_HERE = "( in the room| in the room| in the room| in this room| here| in here| in the scene|||)"

EXISTS = (
    "{is} there {some} in the room?|{is} there {some} in the room?|{is} there {some}" + _HERE + "?|"
    "{is} there {some}" + _HERE + "?|(can|do) you see {some}" + _HERE + "?|"
    "(does (the|this) room (have|contain)|do we have|can i find) {some}?|"
    "(are there|do you see) any {nouns}" + _HERE + "?|(is there any {noun}|tell me if there {is} {some})" + _HERE + "?"
)
ANYONE = "(is there|is|do you see|can you see) (anyone|anybody|someone|somebody)" + _HERE + "?"
COUNT = (
    "how many {nouns} are there?|how many {nouns} are there?|how many {nouns} are there" + _HERE + "?|"
    "how many {nouns} are (in the room|in this room|here|in the scene)?|"
    "how many {nouns}( can you see| do you see| can be seen| does the room have| can you find|)?|"
    "(count the|what is the (total |)number of|tell me the number of) {nouns}" + _HERE + "?"
)
COUNT_RELATED = "how many {nouns} (are|are|are|are there|are placed|sit|can be seen|) {relation} {a}?"
COUNT_AT_TABLE = "how many {nouns} (surround|are surrounding) {a}?|{a} {is} surrounded by how many {nouns}?"
COLOUR = (
    "what (color|color|color|colour) {is} {a}?|what (color|color|color|colour) {is} {a}?|"
    "(what is|what is|what's) the (color|color|colour) of {a}?|{a} {is} what color?|"
    "(which color {is}|tell me the color of) {a}?|what color (does {a} have|{is} {a} painted)?"
)
COLOUR_OF_KIND = "what color {noun} {is} {rest}?"
SHAPE = "what shape {is} {a}?|what is the shape of {a}?|what (shape|kind of shape) does {a} have?"
TYPE = "what (type|kind|type|kind|sort) of {noun} {is} {rest}?"
SIZE = "{is} {a} (big or small|large or small|small or large)?"
EITHER = "{is} {a} {b} or {c}?"
EITHER_SHAPE = "{is} {a} {b} or {c}( in shape|)?|is the shape of {a} ({b} or {c}|{b}, oval or {c})?"
VERIFY = "{is} {a} {rest}?"
VERIFY_EXISTS = "{is} there {some} {rest}?|{is} there {some} {rest}?|(can|do) you see {some} {rest}?"

RELATIONS = {
    "on": "on|on|on|on top of|on top of|sitting on|placed on|lying on|atop",
    "under": "under|under|below|beneath|underneath",
    "above": "above|above|over|hanging above|mounted above|on the wall above",
    "near": "next to|next to|next to|near|beside|close to|by|right next to|adjacent to|attached to|against",
    "far": "far from|far from|far away from|a long way from",
    "at": "at|around|around|next to",
    "left": "to the left of|to the left of|on the left of|left of|on the left side of",
    "right": "to the right of|to the right of|on the right of|right of|on the right side of",
    "front": "in front of",
    "behind": "behind",
    "closest": "closest to|closest to|nearest to",
}
WHAT_IS = (
    "(what is|what is|what is|what is|what's|what are|what is located|what is there|what (object|item|thing) is|"
    "what (can be|is) (found|seen)|which object is|what (sits|stands|lies|hangs|rests)|what is (placed|kept|sitting|"
    "standing|hanging|mounted)|what (piece of furniture|appliance|kind of object|large object) is|what is the object|"
    "what do you see|name the thing) {relation} {a}?|(what is|what is|what's) {relation} {a}?|"
    "(what is|what is|what's) {relation} {a}?|what is (on the (floor|wall|ground)|right there) {relation} {a}?|"
    "{relation} {a}( is| there is|,) what( is there||)?|"
    "what (was|has been) (put|placed|left|set|installed) {relation} {a}?|"
    "what (appears|comes|can one find) {relation} {a}?"
)
LIST = (
    "(what (things|objects|items) are|what is everything|list (everything|the things|what is)|name all the objects) "
    "{relation} {a}?"
)
IS_WHAT = (
    "{a} ({is}|{is}|{is} (located|placed)|sits|stands) {relation} what( object| item| piece of furniture|||)?|"
    "what( object|||) {is} {a}( located| placed| sitting||||) {relation}?|what does {a} (sit|stand) {relation}?"
)
SUPPORT = (
    "what {is} {a} (sitting |placed |resting |standing |kept |||)on( top of||)?|"
    "what does {a} (sit|rest|stand|lie) (on|upon)?|what (supports|holds) {a}?|{a} {is} on( top of|) what?|"
    "(on|upon) what (surface |piece of furniture |||){is} {a}( placed| standing| kept|)?|"
    "what {is} {a} (set|built|fixed) (in|into|on)?"
)
HOLDS = "what does {a} (hold|carry|contain|support|have on (it|top))?|what (has been|was) (put|left|set) on {a}?"
FACES = "what {is} {a} (facing|turned towards|pointed at|pulled up to|in front of)?|what does {a} face?"
ON_WHICH = "{is} {a} (on|on top of) {b} or( on|) {c}?"
NEAR_WHICH = "{is} {a} (next to|by|near) {b} or {c}?"
BETWEEN = "what (is|is|sits|object is|is located) (in |||)between {a} and {b}?"
BETWEEN_TWINS = "what (is|is|sits|stands|object is|is located) (in |||)between (the two|two|the) {a}?"
BETWEEN_WHAT = "{a} {is} between {b} and what( else|)?"
AT_TABLE = "what (surrounds|is around|is placed around|is at) {a}?|what {is} {a} surrounded by?"
IN_PLACE = "what (is|is|object is|is located|can be seen|item is|piece of furniture is) {rest}?"
WHERE = (
    "where {is} {a}?|where {is} {a}?|where {is} {a} (located|located|placed|in the room)?|"
    "(where can i find|what is the (location|position) of|where did (i|you) (leave|put|see)) {a}?|"
    "where (does|do) {a} (sit|stand|hang|go)?|(in what|in which|on what) part of the room {is} {a}( located|)?|"
    "(find|locate) {a}.|(how|whereabouts) {is} {a} (placed|positioned|situated)?|where (was|has) {a} (put|been put)?"
)
WHICH_SIDE = (
    "(on |on |to |)(which|what) side of {b} {is} {a}( located| on|)?|{a} {is} (on|to) (which|what) side of {b}?|"
    "where {is} {a}( located|) (in relation to|relative to|compared to) {b}?|{is} {a} (to the |)left or right of {b}?"
)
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
WHICH_IS = (
    "(which|what|which one|which object) is {more}((,|,|:|) {a} or {b}|(,|) between {a} and {b})?|is {a} or {b} {more}?"
)
IS_MORE = "{is} {a} {more} than {b}?"
SEVERAL = "(is there more than one {noun}|are there (several|multiple|at least two) {nouns})" + _HERE + "?"
ALIKE = "(are (all |)the {nouns}( all|)|do (all |)the {nouns} have) the same (color|colour|look)?|do the {nouns} match?"
AT_HOUR_OF = "what is (at|on) the {hour} o'clock (of|from) {a}?"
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

POLITE = (
    "(can|could|would) you (please |)tell me(,|:|) {text}?|(hey|ok|so|robot|excuse me|sorry), {text}?|{text}, please?|"
    "(i wonder|i would like to know|do you know|quick question|i forgot)(,|:|) {text}?"
)
SITUATED = "(i am|i am|i am|i am|i'm|i am just|) {situation}. {text}"
TURNS = {
    "front": "(look|go|walk) (straight|straight ahead|forward)|keep going",
    "behind": "turn (around|round|back)|(look|step|walk) (back|backward|behind me)",
    "left": "(turn|look|turn my head) (to the |to my |)left",
    "right": "(turn|look|turn my head) (to the |to my |)right",
}
WHAT_ON_SIDE = (
    "what is {side}?|what is {side}?|what (object|thing|item|piece of furniture) is {side}?|"
    "what (can|do) i see {side}?|"
    "what is the (first|closest|nearest|large|big) (object|thing|item) {side}?|what is (located|standing|there) {side}?"
)
FARTHEST_ON_SIDE = (
    "what is the (farthest|furthest|most distant) (object|thing|item) {side}?|what is (far away|farthest) {side}?"
)
WHAT_AFTER_TURNING = (
    "if i {turn}, what (will|would|do) i (see|face|bump into|run into|reach)( first|)?|"
    "what (will|would) i see if i {turn}?"
)
PLACED_ON_SIDE = {
    "on_wall": "what (is|is|is hanging|is mounted|hangs|is fixed) on the wall {side}?",
    "on_floor": "what (is|is|is standing|is lying|sits) on the (floor|ground) {side}?",
}
USE_ON_SIDE = (
    "(what|what object|which thing|what item) {side} (can|could|would|do) i use to {purpose}?|"
    "what is {side} that (i can use|is used|lets me|helps) to {purpose}?|what (can|could) i use {side} to {purpose}?|"
    "what( is|) {side} (that |which |)(is (used|meant|there)|you (can |would |)use|people use|do i need|serves) to "
    "{purpose}?|"
    "what (is used|can i use|do i need|would help me) to {purpose} {side}?|"
    "i (want|need) to {purpose}. what {side} (can i use|will help)?"
)
ERRAND = (
    "(reach|get to|find|see|look at|use|open|close|check|fetch|grab|touch|go to|walk to|face|turn on|clean) {a}|"
    "(reach|get to|find|see|use|go to) {a}|"
    "(leave|put|drop|look for|pick up) (a note|my keys|the parcel|a coin|my phone|an envelope) (at|by|on) {a}"
)
DIRECTION = {
    Asked.WAY: "(which|which|what|in which) (direction|direction|way) (should|do|would|must|can) i (go|go|turn|walk|"
    "move|look|head|face)"
    " (to|to|if i want to|if i need to|in order to|if i wanted to) {purpose}?|"
    "(i want|i need|i would like|if i want) to {purpose}(,|.) (which way|which direction|where) (should|do) i (go|"
    "turn|head)?|"
    "(where|how) (should|do) i (go|move|turn) to {purpose}?|which (side|way) do i (need|have) to turn to {purpose}?",
    Asked.BEARING: "(in |)(which|what) direction is {a}( from me| from here||)?|"
    "(on |to |)(which|what) side of me is {a}?|"
    "where is {a} (from here|from me|with respect to me|relative to me|in relation to me|from where i am)?|"
    "{a} is (on|to|in) (which|what) (side of me|direction)?",
    Asked.LEFT_OR_RIGHT: "is {a} (on|to) my (left or( my|| to my|) right|right or( my|) left)( side||)?|"
    "are (there more|most of the) {nouns} (on|to) my left or( my|) right?|"
    "(should|do) i (turn|go|look) (left or right|right or left) to {purpose}?",
    Asked.AHEAD_OR_BEHIND: "is {a} (in front of( me|) or behind me|behind( me|) or in front of me|ahead of me or "
    "behind me)?",
    Asked.CLOCK: "at what o'clock is {a}?|(what|which) (clock direction|hour of the clock|o'clock) is {a}( at| in|)?",
}
FROM_HERE = {
    "side": "{is} there {some} {side}?|{is} there {some} {side}?|{is} {a} {side}?|(do|can) i (have|see) {some} {side}?|"
    "are there (any |){nouns} {side}?",
    "sight": "(can i|can i|do i|am i able to|is it possible to) see {a}( from here| from where i am| from my position|"
    " where i am standing| without turning( around| my head|)| right now|||)?|{is} {a} (in my view|visible to me|"
    "in sight)?|"
    "am i (facing|looking at) {a}?",
    "turned": "(can|will|would) i see {a} if i {turn}?|if i {turn}, (can|will|would) i (see|be facing) {a}?",
    "reach": "(can i|could i|am i able to) (reach|reach|touch|grab|use|open) {a}( from here| from where i am| "
    "without (moving|"
    "walking|getting up|taking a step)| with my hand|)?|{is} {a} within (my |arm's |)reach?",
    "near": "{is} there {some} (near|next to|close to|beside) me?|am i (close to|next to|near) {a}?|"
    "{is} {a} (close to|near) me?",
}
COUNT_ON_SIDE = "how many {nouns} (are|are|are there|do i have|can i see|) {side}?"
ODD_OR_EVEN = (
    "is the (number|amount|total number|count) of {nouns} (odd or even|even or odd|an odd or an even number)?|"
    "(is|are) there an (odd or even|even or odd) (number|amount) of {nouns}?"
)

ABOUT_ONE = {
    Asked.HEIGHT: "how (tall|tall|high) {is} {a}( in (meters|centimeters|cm)||||)?|"
    "(what is|what's|tell me|measure) the height of {a}?|"
    "what height {is} {a}?|{a} {is} how tall?",
    Asked.LENGTH: "how long {is} {a}?|(what is|what's|tell me|measure) the length of {a}?",
    Asked.WIDTH: "how (wide|broad) {is} {a}?|(what is|what's|tell me|measure) the width of {a}?",
    Asked.SIZE: "(how (big|large)|what size) {is} {a}?|what (is the size|are the (dimensions|measurements)) of {a}?|"
    "measure {a}.",
    Asked.ELEVATION: "how (high|far) (above|off|from) the (floor|ground) {is} {a}?|how high up {is} {a}?|"
    "at what height {is} {a}( mounted| hanging|)?",
    Asked.RANGE: "how far( away||) {is} {a}( from (me|here|you|us|the robot)||)?|"
    "how (close|near) (am i|are you|are we) to {a}?|"
    "(what is the distance|how many meters is it|how far is it|how far do i have to go) to {a}?",
    Asked.LAST_SEEN: "when did (you|you|we|i) (last |)(see|notice|spot) {a}( last||)?|"
    "when (was|were) {a} (last seen|seen last)?|"
    "(how long ago did you see|how long since you saw|when was the last time you saw|how recently did you see) {a}?",
    Asked.ROOM: "(which|what|in which|in what) room {is} {a}( in|)?|(which|what) room (has|holds|did you see) {a}?",
    Asked.MATERIAL: "what {is} {a} made (of|of|from|out of)?|what (material|kind of material) {is} {a}( made of|)?|"
    "what is the material of {a}?|{is} {a} (made of |)(wood or metal|metal or plastic|glass or wood|leather or "
    "fabric)?",
    Asked.OPEN_OR_SHUT: "{is} {a} (open or (closed|shut)|(closed|shut) or open|opened or closed)?|"
    "what state {is} {a} in?",
    Asked.IS_OPEN: "{is} {a} (open|open|opened|ajar|still open)?|(did i leave|has someone left) {a} open?",
    Asked.IS_SHUT: "{is} {a} (closed|closed|shut|still closed)?|did i (close|shut) {a}?",
    Asked.EITHER: "{is} {a} {b} or {c}?|does {a} look {b} or {c}?",
}
OPPOSITES = (
    "on/off|empty/full|clean/dirty|tidy/messy|made/unmade|striped/plain|lit/dark|folded/spread out|up/down|"
    "neat/cluttered|soft/hard|shiny/matte|upright/lying down|old/modern|organized/disorganized|patterned/solid"
)
DISTANCE = (
    "how (far|far|far away|many meters) {is} {a} from {b}?|(what is the|measure the|tell me the) (distance|gap) "
    "(between {a} and|"
    "from {a} to) {b}?|how (far apart are|much space is there between) {a} and {b}?|how close {is} {a} to {b}?"
)
