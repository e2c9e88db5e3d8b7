"""The nouns and adjectives that an instruction's description may hold. An underscore joins the words of a phrase.

Only a word's meaning tells "the sofa cushion" from "the sofa tomorrow", and "on the desk" from "on the hour". So these
are things that take up space. A word that can also give a time, a pace or an order stays out, or comes in a phrase.
"""

_FURNITURE = """
    arm_chair arm_rest armchair armoire armrest backrest bar bassinet beanbag bed bench bookcase bookend bracket
    buffet bunk bureau cabinet cabinetry caddy carrel chair chaise chaise_longue chaise_lounge chess_set chest
    closet commode console cot couch counter counter_top countertop cradle credenza crib cubby cubicle cupboard
    daybed desk desktop divan divider drawer dresser drum_set easel flap foot_rest footboard footrest footstool
    furniture futon guard hammock hanger hassock headboard headrest hideaway highchair holder hook hutch island
    lectern leg locker lounger loveseat mattress mount nightlight nightstand organiser organizer ottoman partition
    pedestal peg pew playpen plinth podium pouf pouffe rack recliner rocker seat sectional separator settee shelf
    shelves shelving sideboard sofa stand station stool stove_top table table_top tabletop tea_set television_set
    train_set trolley tv_set unit vanity wardrobe workbench workstation worktop"""
_BUILDING = """
    access_point alcove arch archway balcony banister barrier baseboard beam blind bollard booth ceiling
    charging_point chimney column curtain dock door door_stop doorframe doorknob doorstop doorway drain drape duct
    elevator entrance entry entryway escalator exit fence fireplace fixture frame gate grate grille handle handrail
    hatch hearth hinge hydrant kiosk knob ladder latch ledge lift mantel mantelpiece niche outlet pane panel pillar
    pipe platform plug pole post power_point power_strip radiator rail railing ramp rod shutter sill skylight socket
    stage stair staircase stairway stall stepladder switch thermostat tile turnstile vent wall window windowsill"""
_APPLIANCES = """
    appliance barbecue basin bath bathtub bidet blender boiler burner cleaner conditioner cooker cooktop cooler
    dehumidifier diffuser dishwasher dispenser disposal drier dryer extinguisher extractor fan faucet filter
    fountain freezer fridge fryer furnace griddle grill grinder hairdryer heater hob hood hoover humidifier iron
    juicer kettle lavatory loo machine maker microwave mixer oven percolator processor purifier range refrigerator
    roomba shower shower_head sink steamer stove stovetop tap toaster toilet tub urinal vacuum warmer washbasin
    washer"""
_ELECTRONICS = """
    adapter adaptor alarm_clock amp amplifier antenna battery bulb cable calculator camcorder camera cassette cd
    cellphone chandelier charger computer controller copier cord cpu detector device disc disk display drone dvd
    earbud earphone fire_alarm flash_drive flashlight gamepad hard_drive headphone headset hub ipad iphone joystick
    keyboard keypad kindle laminator lamp lampshade lantern laptop macbook meter_box mic mice microphone microscope
    modem monitor mouse oscilloscope pad pc phone photocopier player playstation plotter power_bank power_supply
    printer projector radio reader receiver recorder register remote remote_control robot router scanner sconce
    screen sensor server shade shredder smartphone smoke_alarm soundbar speaker stereo subwoofer tablet telephone
    telescope television telly terminal thermometer torch tower tripod turntable tv typewriter usb_drive webcam wire
    xbox"""
_CONTAINERS = """
    aquarium backpack bag baggage barrel basket bin bottle box briefcase bucket cage can canister carrier cart
    carton case cask container crate duffel dumpster dustbin envelope flask garbage hamper handbag holdall jar jug
    keg kennel kit laundry luggage pack package packet pail pallet parcel pouch purse receptacle recycling rubbish
    rucksack sack safe satchel suitcase tank terrarium thermos tin tote trash tray trunk tube urn vase wallet
    wastebasket wastebin"""
_KITCHEN = """
    apple avocado bagel banana beaker beer berry biscuit board bowl bread broccoli burger butter cabbage cake candy
    carafe carrot cereal cheese chip chocolate chopstick coaster coffee colander cookie corkscrew crockery cucumber
    cup cutlery cutter decanter dish donut doughnut drainer egg flour food fork french_press fruit glass goblet
    grape grater groceries juice knife knives ladle lemon lettuce lid lime loaf loaves mango melon milk mill mitt
    muffin mug napkin nut oil onion opener orange pan pasta peach pear peeler pepper pie pineapple pitcher pizza
    placemat plate platter pot potato pumpkin rice rolling_pin salad salt sandwich sauce saucepan saucer scale
    shaker sieve skillet soda soup spatula spice spoon strainer strawberry sugar tomato tongs tumbler utensil
    vegetable water watermelon whisk wine wok yogurt"""
_SOFT = """
    apron bathrobe bedding bedspread belt blanket blouse bolster boot bracelet cap cardigan carpet cloth clothes
    clothing coat comforter cover cushion doormat dress duvet earring glove goggles hat helmet hoodie jacket jeans
    jewelry jumper linen mask mat necklace pajamas pants pillow quilt rag robe rug runner sandal scarf scarves sheet
    shirt shoe shorts skirt slipper sneaker sock spectacles strap suit sunglasses sweater tablecloth tapestry tie
    towel trainer trousers umbrella uniform vest wristwatch"""
_SMALL = """
    airer album art artwork ashtray badge banner binder blackboard book booklet brochure broom brush bust calendar
    candle candlestick canvas card certificate chalkboard chart clip clipboard clothes_horse coin comb comic crayon
    decoration detergent diary dictionary document drawing duster dustpan eraser figure figurine file flipchart
    folder freshener globe inhaler journal key keychain label letter lighter logo lotion magazine magnet mail manual
    map marker medicine menu mirror mop mural newspaper note notebook notepad novel ornament painting paper pattern
    pen pencil perfume photo photograph picture pill plaque plunger polka_dot portrait poster print protector razor
    roll ruler sanitiser sanitizer scissors scrubber sculpture shampoo sharpener soap sponge squeegee stapler statue
    sticker stop_sign stripe tag tape textbook tissue toothbrush toothpaste trophy whiteboard wipes wreath"""
_TOOLS = """
    accordion anvil axe ball balloon banjo barbell bat bicycle bike block blower board_game brick buggy cane car
    cello chain chisel clamp club compressor cone conveyor crutch cube cylinder doll dolly drill drum dumbbell
    engine equipment feeder flute forklift frisbee generator guitar gun hammer harp hoop hose house instrument item
    kettlebell kite lathe lego mannequin model motor motorcycle mower nail net object organ piano plank pliers pram
    pump pushchair puzzle racket racquet rake roller rope sander saw saxophone scooter screw screwdriver shaver
    shovel skateboard ski sled spade spanner spray sprayer sprinkler stick straightener stretcher stroller
    synthesizer teddy tent thing tire tool toy trampoline treadmill tricycle trimmer truck trumpet tyre ukulele
    valve van violin vise walker weight wheel wheelbarrow wheelchair wrench"""
_LIVING = """
    animal baby bear bird bonsai bouquet boy bush cacti cactus cat child dinosaur dog duck elephant fern ficus fish
    flower girl hamster herb horse houseplant kitten lady leaf leaves lily log man orchid palm parrot person pet
    plant planter puppy rabbit rock rose shrub snowman succulent tree tulip turtle woman"""

THINGS = " ".join(
    [_FURNITURE, _BUILDING, _APPLIANCES, _ELECTRONICS, _CONTAINERS, _KITCHEN, _SOFT, _SMALL, _TOOLS, _LIVING]
)
# Things too, but "at the bell" and "on the green light" are times.
SIGNALS = "alarm bell buzzer chime clock doorbell flag gong horn light ring sign siren timer watch whistle"
ROOMS = """
    bathroom bedroom classroom corridor dining_area dining_room floor garage ground hall hallway kitchen kitchenette
    lab laundry_room library living_area living_room lobby lounge meeting_room office pantry restroom room study
    workshop"""
GROUPS = "pair pile stack row set bunch group piece"
COLOURS = """
    beige black blue bronze brown burgundy charcoal cream crimson cyan gold golden gray green grey ivory khaki lilac
    magenta maroon navy olive orange pink purple red silver tan teal turquoise violet white yellow"""
MATERIALS = """
    aluminium aluminum bamboo brass cardboard ceramic chrome concrete copper cotton fabric foam glass granite
    leather marble mesh metal metallic oak pine plastic porcelain rattan rubber stainless steel stone velvet walnut
    wicker wood wooden wool"""
QUALITIES = """
    antique big bright broken built_in checkered circular clean clear closed colorful colourful comfortable comfy
    curved cushioned dark deep digital dirty double electric empty favorite favourite flat fluffy folded framed full
    giant hard heavy high huge large light little long low main medium messy mini modern narrow new old open oval
    padded pale patterned plain portable potted rectangular round shallow shiny short shut single slim small soft
    spare spotted square stacked striped stuffed tall thick thin tidy tiny transparent triangular twin upholstered
    vintage wide"""
# What a thing is for, or where it belongs. These come before its noun.
PURPOSES = """
    3d air arm back baking bean bedside bulletin changing charging chopping colored coloured computer conference
    control cooking corner cutting day dining docking dressing drying end exercise filing fire first_aid folding
    foot front frying game gaming gym hand hanging ironing king l litter measuring medicine mixing mounted music
    night notice power queen reading rear rocking rowing scratching seater serving sewing shaped shopping side size
    sized sleeping sliding soccer standing storage swivel t tea tennis throw u vending video walking washing waste
    watering work writing yoga"""
# These pick one of several.
RANKS = """
    1st 2nd 3rd 4th 5th 6th bigger biggest brightest closer closest darker darkest farther farthest fifth first
    fourth furthest higher highest larger largest last leftmost lighter lightest longer longest lower lowest
    narrowest nearer nearest rightmost second shorter shortest sixth smaller smallest taller tallest third wider
    widest"""
