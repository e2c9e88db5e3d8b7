"""The word classes of the scene graph parser. A word that is in none of them is taken for a noun."""

from __future__ import annotations

from enum import Enum, auto


class Tag(Enum):
    NOUN = auto()  # A known object.
    UNKNOWN = auto()  # Probably an object.
    SURFACE = auto()  # The room and its shell: an anchor, and the target only if nothing else is named.
    GENERIC = auto()  # "thing"
    ONE = auto()
    PLACE = auto()  # "left", "corner": part of a relation, or an attribute before a noun.
    PORTION = auto()  # "pair", "stack": passes its role to the noun after "of".
    ATTRIBUTE = auto()
    DETERMINER = auto()
    PRONOUN = auto()
    PERSON = auto()
    COPULA = auto()
    RELATIVE = auto()
    CHOOSE = auto()
    LINK = auto()  # A preposition or a verb: the noun after it is an anchor.
    AND = auto()
    FILLER = auto()
    COMMA = auto()
    STOP = auto()


_NOUNS = """
apple appliance armchair armoire art artwork backpack bag ball banner bar barrel barstool basin basket bath bathtub
beanbag bear bed bedding bedside bedspread bench bicycle bike bin binder blackboard blanket blender blind board book
bookbag bookcase bookshelf bookshelves bottle bowl box briefcase broom brush bucket bunk bureau button cabinet cabinetry
calendar camera can candle canister canvas cap carpet cart carton case chair chalkboard chandelier chest clock closet
cloth clothes clothing coat column comforter commode computer cone console container cooker cooktop cooler copier cot
couch counter countertop cover cpu crate credenza crib cubby cubicle cup cupboard curtain cushion desk desktop dish
dishwasher dispenser display doll door doorframe doorway drape drawer dresser drum dryer dumbbell dustbin duvet easel
entrance equipment exit extinguisher fan faucet fireplace flower footrest footstool fountain frame freezer fridge futon
garbage guitar guy hamper handbag handle handrail hanger hat headboard heater hob holder hood houseplant human island
jacket jar jug kettle keyboard ladder lamp lantern laptop lavatory ledge light locker loveseat luggage machine magazine
maker man map mat mattress microwave mirror monitor mouse mug nightstand notebook ottoman outlet oven painting pan panel
paper pc person phone photo photocopier photograph piano picture pillar pillow pipe plant planter plate portrait poster
pot pouf printer projector purse rack radiator rail railing range receptacle recliner refrigerator remote robot roll
rucksack rug sack scale screen sculpture seat sectional settee shade sheet shelf shelves shelving shirt shoe shower
sideboard sign sink slipper sneaker soap sofa speaker stair staircase stall stand statue stool stove stovetop suitcase
switch table tablet telephone television tissue toaster toilet tote towel tower toy trash trashbin trashcan tray tree
trolley tub tube tv umbrella unit urinal vacuum vanity vase vent wardrobe washbasin washer wastebasket wastebin
whiteboard window windowsill woman workbench workstation worktop
"""

_CLASSES = {
    Tag.SURFACE: """
        wall floor ceiling ground room kitchen bathroom bedroom office hallway hall corridor area space scene
        apartment house library classroom lobby restroom alcove nook""",
    Tag.GENERIC: "thing object item something anything furniture target place somewhere device answer choice",
    Tag.ONE: "one ones option options",
    Tag.PLACE: """
        location others proximity vicinity length width left right top bottom front back rear middle center centre
        corner side sides end ends edge foot head hand north south east west northern southern eastern western
        northeast northwest southeast southwest direction position way view level part half corners lefthand
        righthand feet distance height size shape color colour rest""",
    Tag.PORTION: """
        number amount set sets pair pairs stack stacks pile piles row rows group groups piece pieces bunch couple
        cluster line strip section sections kind type sort collection series lot lots bank grouping""",
    Tag.ATTRIBUTE: """
        smooth total black white grey gray brown beige tan cream red green blue yellow orange pink purple silver
        gold golden navy teal maroon violet ivory burgundy turquoise dark darker lighter bright brighter pale
        colorful colourful big bigger large larger huge small smaller little tiny mini tall taller short shorter
        long longer wide wider narrow narrower thin thinner thick skinny low lower high higher upper medium round
        square rectangle oval circle flat cube shaped wooden wood metal metallic steel stainless plastic glass
        leather fabric cardboard ceramic porcelain marble granite wicker mesh oak chrome soft hard plain solid shiny
        clear empty full open closed shut old new modern comfortable comfy nice messy clean dirty heavy single
        double twin queen king same similar identical different other only lone correct main whole entire first
        second third fourth fifth last 1st 2nd 3rd 4th 5th two three four five six seven eight nine ten several many
        few multiple more most less least very much extra l u fluffy sturdy regular normal standard ordinary simple
        fancy outer inner central multi common typical visible available cute electric immediate""",
    Tag.DETERMINER: "the a an another some any each every all both my your our his her their no teh th hte thee",
    Tag.PRONOUN: "it its it's this that's these those they they're them itself there there's theres here",
    Tag.PERSON: "you you're youre i i'm we we're me us myself yourself he she someone people u're you'll you'd i'd",
    Tag.COPULA: "is are was were be been being am isn't aren't isnt appears seems",
    Tag.RELATIVE: "that which who whose where what whichever where's what's",
    Tag.CHOOSE: """
        count describe summarize list choose chose pick select find locate want need get fetch bring grab show
        identify click take give seeking seek highlight spot mark approach reach choosing selecting""",
    Tag.LINK: """
        distant opens extends runs surrounds on in at to of by with without from for near nearby nearer nearest next
        beside besides behind between under underneath beneath below above over atop against along alongside across
        opposite around inside outside within into onto toward towards through past among amongst amidst adjacent
        close closer closest far farther farthest further furthest away off out up down than like as beyond parallel
        perpendicular ontop infront inbetween upon via except facing face faces faced look looks looking standing
        stands stood sit sits sitting sat lying lie lies laying lay lays hang hangs hanging hung has have having had
        hold holds holding contain contains touch touches enter enters walk walks go goes come comes move drive head
        navigate point turn see sees use uses put keep keeps sleep rests leans lead leads located placed make makes
        wash store read watch eat cook throw found seen held made""",
    Tag.AND: "and or but also plus nor",
    Tag.FILLER: """
        nowhere if when while whilst then so just please not can't cannot could would should will may might must do
        does did don't doesn't doesnt dont now too almost quite rather well still again ok okay hey hi hello thanks
        thank once after before because since though although however yes how why together alone apart ahead
        straight about kinda let let's imagine assume suppose tell help know think maybe even ever never either else
        forward instead etc sorry hint note s""",
}

TAGS: dict[str, Tag] = {word: tag for tag, words in _CLASSES.items() for word in words.split()}
TAGS |= {word + "s": tag for word, tag in TAGS.items() if tag in (Tag.SURFACE, Tag.GENERIC)}
NOUNS = tuple(_NOUNS.split())
TAGS |= {noun + ending: Tag.NOUN for noun in NOUNS for ending in ("", "es" if noun[-1] in "sxh" else "s")}
TAGS |= {"stands": Tag.LINK, "head": Tag.PLACE} | dict.fromkeys(",:()-\u2013\u2014", Tag.COMMA)
TAGS |= dict.fromkeys(".;!?", Tag.STOP)

# Words that open a compound noun although their own class is another: "washing machine", "end table".
COMPOUND_OPENERS = frozenset(
    "washing vending recycling dining filing ironing folding rocking cutting end side kitchen bathroom office floor "
    "ceiling wall foot hand drying sewing frying cooking sleeping shopping wash throw grab".split()
)
# Compound nouns whose last word has another class.
COMPOUNDS = frozenset(
    tuple(pair.split())
    for pair in "counter top, stove top, table top, foot rest, shower head, power strip, tv set, drum set".split(", ")
)
# Nouns that are verbs at the start of a clause or after "you": "can you", "stand at the door".
ALSO_VERBS = frozenset("can stand cover place display light switch picture".split())
# Attributes that count or single out, and so say nothing of how a thing looks.
COUNTING = frozenset(
    """one two three four five six seven eight nine ten several many few multiple more most less least much other only
    same correct first second third fourth fifth last lone single whole entire bigger larger smaller taller shorter
    longer wider narrower thinner lower higher upper darker lighter brighter outer inner central""".split()
)
# Before a noun, these mark it as the one that is wanted.
WANTED = frozenset("correct target desired".split())
# A verb and its preposition that together ask for an object: "go to", "look for".
ERRANDS = frozenset(
    [(verb, "to") for verb in "go navigate drive move head point me get referring way".split()]
    + [(verb, "for") for verb in "look looking search searching go".split()]
    + [("pick", "up"), ("pick", "out"), ("point", "out"), ("point", "at"), ("over", "to")]
    + [("will", "see"), ("you'll", "see")]
)
ATTRIBUTE_ENDINGS = ("est", "most", "ish", "ular", "ical", "less", "ful", "ous")
# Links that stay links after an attribute: "the two on top".
PREPOSITIONS = frozenset("on in at to of by with without from for than as has have under behind between".split())
# After these, "light" and "off" are part of a colour.
SHADES = frozenset("white grey gray brown beige tan blue green pink purple yellow wood wooden colored coloured".split())
