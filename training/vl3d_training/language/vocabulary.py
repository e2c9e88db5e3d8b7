"""What people call things, what they use them for, and how each kind of thing stands in a room."""

from __future__ import annotations


def _set(words: str) -> frozenset[str]:
    return frozenset(word.strip() for word in words.split(","))


# The words for each kind, with a weight after a colon (1 if none). A word means every kind that lists it, which is how
# "table" comes to cover desks.
WORDS = {
    "chair": "chair:30, seat",
    "armchair": "armchair:8, chair:10, arm chair:2, sofa chair:2, lounge chair, easy chair, recliner, seat",
    "office chair": "office chair:8, chair:14, desk chair:2, computer chair, swivel chair, rolling chair, seat",
    "stool": "stool:20, seat",
    "ottoman": "ottoman:8, stool:5, footstool:3, foot rest, pouf",
    "bench": "bench:20, seat",
    "sofa": "sofa:12, couch:12, settee, loveseat, seat",
    "bed": "bed:30, mattress",
    "table": "table:20",
    "desk": "desk:14, table:8, computer desk, work desk, writing desk, workstation",
    "coffee table": "coffee table:10, table:9, low table, center table",
    "nightstand": "nightstand:8, cabinet:6, night stand:3, bedside table:3, bedside cabinet, side table, end table",
    "cabinet": "cabinet:20, cupboard:3, storage cabinet:2, storage unit, sideboard",
    "dresser": "dresser:9, cabinet:7, chest of drawers:2, drawers, bureau, commode",
    "wardrobe": "wardrobe:8, cabinet:7, closet:3, wardrobe cabinet, wardrobe closet, armoire, cupboard",
    "kitchen cabinet": "kitchen cabinet:9, cabinet:11, cupboard:2, kitchen cupboard, kitchen unit",
    "counter": "counter:12, countertop:3, counter top:2, worktop",
    "shelf": "shelf:14, bookshelf:7, bookcase:2, book shelf:2, shelves:2, shelving unit:2, rack",
    "toilet": "toilet:30, toilet bowl, wc, loo",
    "sink": "sink:24, basin, washbasin, wash basin",
    "bathtub": "bathtub:12, tub:3, bath tub:2, bath:2",
    "shower": "shower:10, shower stall:2, shower cubicle",
    "refrigerator": "refrigerator:12, fridge:8, fridge freezer",
    "stove": "stove:10, oven:5, cooker, range, stove top",
    "microwave": "microwave:8, microwave oven",
    "range hood": "range hood:6, hood:2, extractor hood, stove hood, exhaust hood",
    "washing machine": "washing machine:8, washer:3, laundry machine",
    "dishwasher": "dishwasher:8, dish washer",
    "coffee maker": "coffee maker:6, coffee machine:4, espresso machine",
    "toaster": "toaster",
    "tv": "tv:14, television:5, tv screen, flat screen tv, screen, tv set",
    "monitor": "monitor:14, computer monitor:4, screen:2, computer screen:2, display, computer",
    "laptop": "laptop:12, laptop computer, notebook computer, computer",
    "keyboard": "keyboard:8, computer keyboard",
    "printer": "printer:8, copier:2, copy machine",
    "speaker": "speaker:6, loudspeaker",
    "trash can": "trash can:18, bin:3, trash bin:3, garbage can:3, trashcan:3, wastebasket:2, garbage bin, waste bin, "
    "recycling bin:2, rubbish bin, dustbin, waste basket",
    "lamp": "lamp:14, light:3, light fixture",
    "door": "door:24, doorway:2, entrance",
    "window": "window:20, window pane:0.5, glass window",
    "curtain": "curtain:12, curtains:4, drapes, drape, blinds:2",
    "picture": "picture:14, painting:4, poster:2, photo:2, frame, picture frame:2, artwork, framed picture",
    "mirror": "mirror",
    "whiteboard": "whiteboard:10, white board:2, board:3, dry erase board, blackboard, chalkboard",
    "radiator": "radiator:8, heater:2",
    "clock": "clock",
    "pillow": "pillow:12, cushion:4, throw pillow",
    "blanket": "blanket:10, comforter, duvet, quilt",
    "rug": "rug:8, carpet:3, mat:2, floor mat",
    "plant": "plant:14, potted plant:4, houseplant, pot plant",
    "towel": "towel",
    "toilet paper": "toilet paper:8, toilet paper roll:3, roll of toilet paper:2, toilet roll",
    "box": "box:14, cardboard box:2, storage box, carton, crate",
    "backpack": "backpack:12, bag:3, rucksack, back pack, book bag, school bag",
    "bag": "bag:12, handbag, tote bag",
    "suitcase": "suitcase:10, luggage:2, travel case",
    "basket": "basket:10, laundry basket:2, hamper",
    "book": "book:6, books:3",
    "bottle": "bottle:8, water bottle",
    "cup": "cup:6, mug:3, coffee cup",
    "vase": "vase:8, flower vase",
    "clothes": "clothes:10, clothing:2, laundry",
    "shoes": "shoes:10, pair of shoes:2, shoe:2, sneakers, footwear",
    "fan": "fan:8, electric fan",
    "piano": "piano",
    "guitar": "guitar",
    "bicycle": "bicycle:5, bike:4",
    "person": "person:8, human",
}
# More words for a kind in one kind of room.
ROOM_WORDS = {
    ("bathroom", "cabinet"): "bathroom cabinet:6, vanity:3, bathroom vanity:3",
    ("bathroom", "counter"): "bathroom counter:5",
    ("bathroom", "curtain"): "shower curtain:14",
    ("bathroom", "sink"): "bathroom sink:4",
    ("bathroom", "door"): "bathroom door:4",
    ("bathroom", "rug"): "bath mat:5",
    ("bathroom", "towel"): "bath towel:0.1, hand towel:0.1",
    ("kitchen", "counter"): "kitchen counter:12",
    ("kitchen", "sink"): "kitchen sink:6",
    ("kitchen", "table"): "kitchen table:4, dining table:4",
    ("kitchen", "chair"): "kitchen chair:2, dining chair:2",
    ("dining room", "table"): "dining table:10, dinner table:2",
    ("dining room", "chair"): "dining chair:5",
    ("meeting room", "table"): "conference table:6, meeting table:2",
    ("office", "cabinet"): "file cabinet:6, filing cabinet:3",
    ("apartment", "counter"): "kitchen counter:8",
}
# What an answer calls a kind, where that is not the kind itself.
ANSWER_WORDS = {"office chair": "chair", "kitchen cabinet": "cabinet", "sofa": "couch"}

UNNAMED = _set("object, objects, wall, floor, ceiling, unknown, other, others, otherfurniture, otherprop")

# One of these in the room makes it unsafe to say that another of the same group is absent.
LOOKALIKES = tuple(
    map(
        _set,
        (
            "chair, armchair, office chair",
            "stool, ottoman",
            "table, desk, coffee table",
            "cabinet, nightstand, dresser, wardrobe, kitchen cabinet",
            "tv, monitor",
            "bag, backpack, suitcase",
            "washing machine, dishwasher",
            "counter, kitchen cabinet",
        ),
    )
)
# People now and then call one of a group by another's name.
MISTAKEN_FOR = tuple(
    map(
        _set,
        (
            "sofa, armchair, bench",
            "chair, stool, bench",
            "shelf, cabinet, dresser, wardrobe, tv stand, file cabinet",
            "nightstand, end table, table, coffee table",
            "counter, table, desk",
            "bathtub, shower",
            "door, door frame",
            "window, curtain",
            "picture, map, sign, banner, calendar",
            "whiteboard, bulletin board",
            "box, storage bin, basket",
            "trash can, bucket, basket, storage bin",
            "book, magazine, notebook, binder",
            "towel, blanket, clothes",
            "laptop, monitor, computer tower",
            "washing machine, dryer",
        ),
    )
)
# Nouns that are no class of the detector, for requests about things that are not there.
OTHER_NOUNS = sorted(
    _set(
        """umbrella, teddy bear, ladder, fire extinguisher, treadmill, crib, fireplace, wheelchair, stroller, broom,
        kettle, blender, telephone, projector, ball, skateboard, dog, cat, aquarium, pool table, vending machine,
        ironing board, vacuum cleaner, drum kit, violin, easel, globe, hammock, tent, surfboard, car, motorcycle,
        elephant, giraffe, horse, banana, pizza, hammer, toolbox, sewing machine, forklift, statue, trampoline,
        staircase, water cooler, bucket, robot, helmet, candle, bowl, hat, safe, birdcage, telescope, scooter,
        traffic cone, dartboard, shovel, boat"""
    )
)

# How much people talk about a kind, against 1 for any other.
INTEREST = {
    kind: interest
    for kinds, interest in (
        ("chair", 3.5),
        ("table, sofa, bed, cabinet, shelf, toilet, sink, bathtub, refrigerator, door, trash can, office chair", 2.0),
        ("desk, armchair, window, stool, tv, monitor", 1.5),
        ("book, box, bottle, cup, bag, clothes, vase, basket", 0.6),
    )
    for kind in kinds.split(", ")
}
MAIN_FURNITURE = _set("chair, table, sofa, bed, cabinet, shelf, toilet, sink, bathtub, refrigerator, desk, door")
RECTANGULAR = _set("door, window, tv, monitor, whiteboard, bed, refrigerator, microwave, cabinet, shelf, keyboard")
SEATS = _set("chair, armchair, office chair, stool, bench")
TABLES = _set("table, desk, coffee table, counter")
CAN_FACE = _set("chair, armchair, office chair, sofa, tv, monitor")
# People picture these from their front. A plant or a table has no front, whatever way its model was turned.
HAS_FRONT = CAN_FACE | _set(
    """bed, desk, nightstand, cabinet, dresser, wardrobe, kitchen cabinet, counter, shelf, toilet, sink, refrigerator,
    stove, microwave, range hood, washing machine, dishwasher, door, window, curtain, picture, mirror, whiteboard,
    radiator, clock, piano, bathtub"""
)
HAS_ROOM_BELOW = TABLES | _set("sink, bed, bench, piano")
# Things rest inside the boxes of these, and not on the top face.
HOLDS_WITHIN = _set("chair, armchair, office chair, sofa, bed, shelf, desk, bathtub, toilet, bench, counter")
CONTAINERS = _set("bathtub, shower, sink, basket, wardrobe, trash can")
BUILT_IN = _set("door, window, curtain, radiator, range hood, whiteboard")
ON_WALLS = _set("door, window, whiteboard, radiator")
COVERS = _set("tv, counter, sink, microwave, monitor, printer")  # What these stand on is "under" them.
FIXED_TO_FLOOR = (
    SEATS | TABLES | _set("sofa, bed, toilet, bathtub, shower, door, stove, refrigerator, wardrobe, person, piano")
)

# What a thing is for: (the kinds, the words that follow "the thing", a question's "to ...").
USES = tuple(
    (_set(kinds), clause, purpose)
    for kinds, clause, purpose in (
        (
            "chair, armchair, office chair, stool, bench, sofa, ottoman",
            "(you|i can|people|to) sit on|for sitting( on|)",
            "sit( on| down on| down|)|(rest|have a seat|relax)",
        ),
        ("bed", "(you|i can|people|to) sleep (on|in)|for sleeping( on|)", "sleep( on| in|)|take a nap"),
        ("table, desk, coffee table", "with legs and a flat top", "put my plate on|set things down on"),
        ("desk", "(you|i can|to) (work|study|write) at", "work at|study at|do my homework"),
        ("shelf", "(you|to) (keep|put|store) books on|for (storing|holding) books", "(store|keep) books"),
        ("wardrobe, dresser", "(you|to) (keep|store) clothes in|for storing clothes", "(store|keep) my clothes"),
        ("toilet", "(you|to) flush|you use to relieve yourself", "pee|relieve myself"),
        ("sink", "(you|i can|to) wash (your|) hands (in|at)|for washing hands", "wash my hands|get water"),
        ("bathtub", "(you|i can|to) (take a bath|bathe) in|for (bathing|taking a bath)", "take a bath|bathe"),
        ("shower", "you stand in to wash|you wash your hair in", "take a shower"),
        (
            "refrigerator",
            "that keeps (food|drinks|milk) (cold|fresh)|(you|to) keep food cold in",
            "keep food cold|get (a cold drink|something to eat)",
        ),
        ("stove", "(you|i can|to) cook (on|dinner on)|for cooking", "cook( dinner| food|)|boil pasta"),
        ("microwave", "(you|to) (reheat|warm up) food in|for heating leftovers", "(reheat|warm up) (food|my lunch)"),
        ("washing machine", "that washes clothes|(you|to) do (the |)laundry in", "wash (my |)clothes|do laundry"),
        ("dishwasher", "that (washes|cleans) (the |)dishes", "wash the dishes automatically"),
        ("coffee maker", "that (makes|brews) coffee|for making coffee", "(make|brew) coffee"),
        ("toaster", "that (toasts bread|makes toast)", "make toast"),
        ("tv", "(you|i can|to) watch (movies|the news|films|shows) on", "watch (a movie|the news)"),
        ("keyboard, laptop", "(you|i can|to) type on|for typing", "type( on| an email|)"),
        ("printer", "that prints( documents|)|for printing( documents|)", "print( a document|)|make copies"),
        ("speaker", "that (plays music|the sound comes from)", "listen to music"),
        (
            "trash can",
            "(you|i can|to) (throw|put) (trash|garbage|rubbish|waste) in|for (trash|garbage)",
            "throw (away |)(trash|garbage|this wrapper|something away)|get rid of (rubbish|waste)",
        ),
        ("lamp", "that (gives light|lights the room)|you (turn|switch) on when it is dark", "light the room"),
        (
            "door",
            "(you|i can|to) (leave|enter) (the room |)through|you open to (leave|get out)",
            "leave( the room|)|(exit|get out of) the room|go out",
        ),
        (
            "window",
            "(you|i can|to) look (outside|out) through|that lets (daylight|fresh air) in",
            "look outside|get (fresh air|some daylight)",
        ),
        ("curtain", "(you|to) (draw|pull closed) for privacy", "get some privacy"),
        ("mirror", "you (see|look at) yourself in|that shows your reflection", "see (myself|my reflection)"),
        ("whiteboard", "(you|to) (write|draw) on with (a marker|markers)", "(write|draw) on with a marker"),
        ("radiator", "that (heats|warms) the room", "(heat|warm) the room"),
        ("clock", "that (tells|shows) the time", "(tell|check) the time"),
        ("pillow", "(you|to) (rest|put|lay) your head on", "rest my head( on|)"),
        ("blanket", "that keeps you warm at night|you cover yourself with", "cover myself"),
        ("plant", "that needs (water|watering)|that (grows|has leaves)|you water", "water"),
        ("towel", "(you|to) dry (yourself|your hands) with|for drying (off|hands)", "dry (my hands|myself)"),
        ("backpack", "you (carry|wear) on your back", "carry things on my back"),
        ("suitcase", "(you|to) pack for a trip", "pack for a trip"),
        ("book", "(you|i can|to) read|for reading", "read"),
        ("cup, bottle", "(you|i can|to) drink from|for drinking", "drink from"),
        ("vase", "(you|to) put flowers in", "put flowers in"),
        ("shoes", "you (wear|put) on your feet", "wear on my feet"),
        ("fan", "that (blows air|keeps you cool)", "cool down"),
        ("piano, guitar", "(you|i can|to) (play|make) music (on|with)", "(play|make) music"),
        ("bicycle", "(you|i can|to) ride|with pedals", "ride"),
    )
)

# What someone who stands at a thing may be doing, without naming it.
ACTIVITIES = {
    "sink": "washing (my hands|my face|the dishes|up)|brushing my teeth",
    "stove": "cooking( dinner| a meal|)|boiling water",
    "refrigerator": "getting (a cold drink|some milk|food out)",
    "trash can": "throwing (something|rubbish|a wrapper) away|emptying the trash",
    "printer": "printing( a letter| some pages|)|making copies",
    "whiteboard": "(writing|drawing) with a marker|giving a lesson",
    "tv": "watching (a show|the news|a film)",
    "monitor": "typing( an email|)|working",
    "keyboard": "typing( an email|)",
    "window": "looking outside|enjoying the view",
    "mirror": "combing my hair|looking at myself",
    "washing machine": "doing the laundry",
    "bathtub": "running a bath",
    "microwave": "heating up my lunch",
    "piano": "playing a tune",
}

# Details that a scan cannot confirm: (the kinds, adjectives, what it has).
DETAILS = {
    kind: (adjectives, parts)
    for kinds, adjectives, parts in (
        ("chair, stool, bench", "plastic|metal|padded|simple|cushioned", "(four|metal|thin) legs|a (padded|flat) seat"),
        ("armchair, sofa, ottoman", "leather|fabric|soft|comfortable|padded|cushioned", "(soft|thick) cushions"),
        ("office chair", "leather|padded|mesh|cushioned", "wheels|a (padded|curved) back|an adjustable seat"),
        ("bed", "soft|comfortable|made|unmade", "(clean |)sheets|a (thick |)mattress|a (wooden|metal) frame"),
        ("table, desk, coffee table", "sturdy|plain|smooth|simple", "(four|metal|wooden) legs|a (flat|smooth) top"),
        (
            "cabinet, nightstand, dresser, wardrobe, kitchen cabinet",
            "closed|plain|painted|sturdy",
            "(metal|silver|small) (handles|knobs)|a smooth finish",
        ),
        ("shelf", "open|metal|sturdy|plain", "(several|multiple) (levels|sections|rows)"),
        ("counter", "smooth|granite|marble|flat", "a (smooth|shiny) surface"),
        ("toilet, sink, bathtub", "porcelain|ceramic|clean|shiny", "(silver|chrome) fittings|rounded edges"),
        (
            "refrigerator, stove, microwave, dishwasher, washing machine",
            "metal|shiny|modern|electric",
            "a (metal |)handle|a shiny finish",
        ),
        ("tv, monitor, laptop", "flat|modern|thin|widescreen", "a (thin|plastic) (frame|bezel)"),
        ("trash can, basket", "plastic|metal|open|empty", "a (plastic |)liner|smooth sides"),
        ("door", "plain|painted|solid|single", "a (metal|silver|) (handle|knob)|hinges"),
        ("window, mirror", "glass|clear|clean|framed", "a (thin|metal|plain) frame"),
        ("picture", "framed|decorative", "a (thin|simple) frame|a border"),
        ("pillow, blanket, towel, curtain, rug", "soft|patterned|cotton|plain|fabric", "a (simple |)pattern|folds"),
        ("backpack, bag, suitcase", "fabric|zipped|closed", "(straps|a zipper|pockets|a handle)"),
        ("lamp", "modern|electric|decorative", "a (shade|bulb|cord)"),
        ("plant", "leafy|decorative|indoor", "(many |)leaves"),
    )
    for kind in kinds.split(", ")
}
WOODEN = TABLES | _set("chair, stool, bench, cabinet, nightstand, dresser, wardrobe, kitchen cabinet, shelf, door")
