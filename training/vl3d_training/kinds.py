"""The classes of the starter detector, and the kinds of generated room."""

UNKNOWN = "object"

# fmt: off
KINDS = (
    "chair", "armchair", "office chair", "stool", "ottoman", "bench", "sofa", "bed",
    "table", "desk", "coffee table", "nightstand", "cabinet", "dresser", "wardrobe", "kitchen cabinet", "counter",
    "shelf", "toilet", "sink", "bathtub", "shower", "refrigerator", "stove", "microwave", "range hood",
    "washing machine", "dishwasher", "coffee maker", "toaster", "tv", "monitor", "laptop", "keyboard", "printer",
    "speaker", "trash can", "lamp", "door", "window", "curtain", "picture", "mirror", "whiteboard", "radiator",
    "clock", "pillow", "blanket", "rug", "plant", "towel", "toilet paper", "box", "backpack", "bag", "suitcase",
    "basket", "book", "bottle", "cup", "vase", "clothes", "shoes", "fan", "piano", "guitar", "bicycle", "person",
    UNKNOWN,
)
# fmt: on

ROOM_KINDS = (
    "bedroom",
    "living room",
    "kitchen",
    "dining room",
    "bathroom",
    "office",
    "meeting room",
    "storage room",
    "corridor",
    "apartment",
)
