"""The nouns and adjectives that an instruction's description may hold. An underscore joins the words of a phrase.

Only a word's meaning tells "the sofa cushion" from "the sofa tomorrow", and "on the desk" from "on the hour". So these
are things that take up space. A word that can also give a time, a pace or an order stays out, or comes in a phrase.
"""

_FURNITURE = """
    arm_chair arm_rest armchair armoire armrest backrest bar barstool bassinet beanbag bed bedframe bedstead bench
    book_rest bookcase bookend bookshelf bookshelves bracket buffet bunk bureau cabinet cabinetry caddy canopy
    carrel chair chaise chaise_longue chaise_lounge chess_set chest chesterfield closet commode console cot couch
    counter counter_top countertop cradle credenza crib cubby cubicle cupboard davenport daybed desk desktop divan
    divider drawer dresser drum_set easel etagere flap foot_rest footboard footlocker footrest footstool furniture
    futon guard hammock hanger hassock headboard headrest hideaway highchair holder hook hutch island lectern leg
    leg_rest locker lounger loveseat mattress mount nightlight nightstand organiser organizer ottoman partition
    pedestal peg pew ping_pong_table playpen plinth podium pouf pouffe rack recliner riser rocker screen seat
    seating sectional separator settee shelf shelves shelving sideboard sofa stand station stool storage stove_top
    table table_top tabletop tallboy tea_set television_set topper train_set trestle trolley tv_set unit vanity
    wardrobe workbench workstation worktop wrist_rest"""
_BUILDING = """
    access_point alcove arch archway awning balcony banister bannister barrier baseboard beam bike_lock blind
    bollard booth breaker ceiling charging_point chimney cistern column conduit cornice curtain dimmer dock door
    door_lock door_stop doorframe doorknob doorpost doorstop doorway downpipe drain drape duct elevator entrance
    entry entryway escalator exit extension_lead facade fence fireplace fixture flue frame fuse gate grate grille
    gutter handle handrail hatch hearth hinge hydrant intercom jamb keyhole kiosk knob ladder latch ledge letterbox
    lift mailbox manhole mantel mantelpiece molding moulding niche outlet padlock pane panel paneling pillar pipe
    platform pole porch post power_point power_strip radiator rail railing ramp rod shutter sill skirting
    skylight socket socket_strip spout stage stair staircase stairway stall step_stool stepladder switch thermostat
    threshold tile turnstile valance vent wainscot wall wallpaper window windowpane windowsill"""
_APPLIANCES = """
    appliance autoclave barbecue basin bath bathtub bidet blender boiler brewer broiler burner centrifuge chiller
    cleaner compactor conditioner cooker cooktop cooler crockpot dehumidifier dehydrator diffuser dishwasher
    dispenser disposal drier drill_press dryer extinguisher extractor fan faucet filter fountain freezer fridge
    frother fryer furnace garlic_press geyser griddle grill grinder hairdryer heater hob hood hoover hotplate
    humidifier icebox incubator infuser iron juicer kettle kiln lavatory loo machine maker microwave mixer oven
    percolator printing_press processor purifier range rangehood refrigerator roaster roomba shower shower_head sink
    smoker softener spinner steamer sterilizer stove stovetop tap toaster toilet trouser_press tub urinal vacuum
    vaporizer ventilator warmer washbasin washer"""
_ELECTRONICS = """
    adapter adaptor airpod alarm_clock amp amplifier antenna battery beacon binoculars boombox bulb cable calculator
    camcorder camera cartridge cassette cd cellphone chandelier charger chromebook circuit_board computer controller
    copier cord cpu detector device disc disk display dongle drone dvd dvr earbud earphone equalizer extender
    fire_alarm flash_drive flashlight gadget gamepad gas_meter gauge gopro hard_drive headphone headset hub ipad
    iphone joystick jukebox keyboard keypad kindle laminator lamp lampshade lantern laptop lens lidar lightbulb
    macbook mainframe meter_box mic mice microphone microscope modem monitor motherboard mouse mousepad multimeter
    nintendo oscilloscope pad pager pc pedal phone photocopier player playstation plotter pointer power_bank
    power_meter power_supply printer projector radio reader receiver record_player recorder reel register remote
    remote_control repeater robot router scanner sconce screen sensor server shade shredder smartphone smoke_alarm
    soundbar speaker spotlight stereo stylus subwoofer tablet telephone telescope television telly terminal
    thermometer toner torch touchpad touchscreen tower tracker trackpad transmitter tripod tuner turntable tv
    typewriter ultrabook unit usb_drive vcr walkie_talkie webcam wire xbox"""
_CONTAINERS = """
    aquarium backpack bag baggage bale barrel basket bin bookbag bottle box briefcase bucket bundle cage can
    canister capsule cargo carrier cart carton case cask cauldron container cooler crate drum duffel dumpster
    dustbin envelope flask garbage hamper handbag holdall jar jerrycan jug keg kennel kit knapsack laundry luggage
    lunchbox mailer organizer pack package packet pail pallet parcel pod pouch punnet purse receptacle recycling
    rubbish rucksack sack safe satchel schoolbag shipment sleeve suitcase tank terrarium thermos tin toolbox tote
    trash tray trough trunk tube tupperware urn vase vat vessel vial wallet wastebasket wastebin wrapper ziploc"""
_KITCHEN = """
    apple avocado bagel baguette banana beaker beer berry beverage biscuit board bowl bread broccoli bun burger
    butter cabbage cake candy cantaloupe carafe carrot cereal cheese cherry chicken chip chocolate chopstick cleaver
    cling_film coaster cocktail coffee coke cola colander cookie cookware corkscrew corn cracker crockery croissant
    cucumber cup cupcake cutlery cutter decanter dish dishware donut doughnut drainer drink egg fig flour food fork
    french_press fruit garlic glass glassware goblet grape grater groceries ham honey hot_dog hotdog ice_cream jam
    juice ketchup kiwi knife knives ladle lemon lettuce lid lime loaf loaves mango masher melon milk mill mitt
    mortar muffin mug mushroom mustard napkin noodle nut oil onion opener orange pan pancake pasta peach pear peeler
    pepper pestle pie pineapple pitcher pizza placemat plate platter plum pot potato pretzel pumpkin ramekin rice
    rolling_pin salad salt salt_cellar sandwich sauce saucepan saucer sausage scale scoop shaker sieve silverware
    skewer skillet snack soda soup spatula spice spoon steak strainer straw strawberry sugar sushi tableware tea
    teacup teapot teaspoon tin_foil toast tomato tongs trivet tumbler utensil vegetable vinegar waffle water
    watermelon whisk whiskey wine wok yogurt"""
_SOFT = """
    apron bandana bathrobe beanie bedding bedspread belt bib blanket blazer blouse bolster bonnet boot bra bracelet
    cap cape cardigan carpet cloak cloth clothes clothing coat collar comforter costume cover cushion diaper doormat
    dress duvet earring flannel flip_flop footwear garment glove goggles gown handkerchief harness hat heel helmet
    hoodie jacket jeans jersey jewelry jumper lanyard leash leggings linen loafer mask mat nappy necklace necktie
    outfit pajamas pants parka pillow pillowcase poncho pullover pyjamas quilt rag raincoat robe rug runner sandal
    scarf scarves sham shawl sheepskin sheet shirt shoe shorts skirt slipper sneaker sock spectacles strap suit
    sunglasses sweater sweatshirt tablecloth tapestry tarp throw tie towel trainer trousers umbrella underwear
    uniform vest washcloth wig wristwatch"""
_SMALL = """
    airer album art artwork ashtray atlas badge bandage banner bible billboard binder blackboard bleach book booklet
    bookmark bow brochure broom brush bust button calculator calendar candle candlestick canvas card catalog
    catalogue certificate chalkboard chart cigarette cleanser clip clipboard clothes_horse coin collage comb comic
    cookbook cosmetics crayon crucifix decor decoration deodorant detergent diary dictionary diploma document
    drawing duster dustpan easel eraser figure figurine file flipchart floss flyer fob folder freshener garland gift
    globe glue hairbrush highlighter hole_punch hourglass incense inhaler ink journal key keychain label leaflet
    letter light_fitting lighter lipstick logo loofah lotion magazine magnet mail makeup manual map marker matchbox
    medal medicine menu mirror mobile mop mouthwash mural newspaper note notebook notepad novel ornament painting
    pamphlet paper paperclip paperweight passport pattern pen pencil perfume photo photograph picture pill pin
    planner plaque plunger polka_dot portrait postcard poster print protector razor receipt ribbon roll ruler
    sanitiser sanitizer scissors scraper scrubber sculpture shampoo sharpener shell sketch soap souvenir sponge
    squeegee stamp staple stapler stationery statue sticker stop_sign stripe swatter syringe tag tape textbook
    thread ticket tissue toiletries toothbrush toothpaste trophy tweezers vinyl wall_hanging whiteboard wipes wreath
    yarn"""
_TOOLS = """
    accordion action_figure airplane anvil axe ball balloon banjo barbell baseball basketball bat bicycle bike block
    blower board_game boat bolt brick buggy bus cable_tie caliper cane canoe car cello chain chisel clamp clarinet
    club component compressor cone conveyor crane crowbar crutch cube cylinder dart dice doll doll_house dolly
    domino drill drum dumbbell dummy dynamo elliptical engine equipment feeder flute football forklift frisbee
    funnel generator gripper guitar gun gurney hammer harmonica harp hoe hoist hoop hose house instrument item jack
    jigsaw kayak kettlebell kite lathe lego mallet manipulator mannequin metronome model motor motorbike motorcycle
    mower nail net oar object organ paddle paint paintbrush piano plane plank pliers plush plushie pram pulley pump
    punchbag puppet pushchair puzzle racket racquet rake robot_arm roller rope sander saw saxophone scaffold
    scaffolding scooter screw screwdriver seesaw shaver shears shovel skate skateboard ski sled slide snowboard
    spade spanner spirit_level spool spray sprayer sprinkler stick straightener stretcher stroller structure
    surfboard swing synthesizer tambourine tape_measure teddy tent thing tire tool toy tractor trailer trampoline
    treadmill tricycle trimmer trowel truck trumpet tyre ukulele valve van vehicle violin vise volleyball wagon
    walker weight welder wheel wheelbarrow wheelchair winch wrench xylophone"""
_LIVING = """
    animal baby bear bird bonsai bouquet boy bush cacti cactus cat child dinosaur dog duck elephant fern ficus fish
    flower girl hamster herb horse houseplant kitten lady leaf leaves lily log man orchid palm parrot person pet
    plant planter puppy rabbit rock rose shrub snowman stone succulent tree tulip turtle woman"""

THINGS = " ".join(
    [_FURNITURE, _BUILDING, _APPLIANCES, _ELECTRONICS, _CONTAINERS, _KITCHEN, _SOFT, _SMALL, _TOOLS, _LIVING]
)
FIXED_THINGS = " ".join([_FURNITURE, _BUILDING, _APPLIANCES])  # A search does not look for these on the SURFACES.
SURFACES = "table desk counter shelf cabinet dresser nightstand sofa couch bed bench"
# Names, and words before a noun, of which a part would mean something else alone.
PHRASAL_THINGS = "emergency_stop_button e_stop_button lazy_susan lost_and_found post_it post_it_note power_plug"
PHRASAL_PURPOSES = """
    all_in_one anti_static built_in clip_on drop_in drop_off dry_erase dry_wipe first_aid flip_top
    fold_out fold_up free_standing hi_fi lost_and_found no_parking noise_canceling noise_cancelling non_slip
    non_stick pick_up plug_in pop_up pull_down pull_out pull_up roll_top roll_up see_through set_top sit_stand stand_up
    take_away take_out to_do to_go two_way wash_up washing_up wi_fi wifi wind_up work_out x_ray"""
# Things too, but "at the bell" and "on the green light" are times.
SIGNALS = "alarm bell buzzer chime clock doorbell flag gong horn light ring sign siren timer watch whistle"
ROOMS = """
    bathroom bedroom classroom corridor dining_area dining_room floor garage ground hall hallway kitchen kitchenette
    lab laundry_room library living_area living_room lobby lounge meeting_room office pantry restroom room study
    workshop attic basement guest_room master_bedroom nursery playroom sitting_room storage_room
    utility_room washroom"""
GROUPS = "pair pile stack row set bunch group piece"
COLOURS = """
    beige black blue bronze brown burgundy charcoal cream crimson cyan gold golden gray green grey ivory khaki lilac
    magenta maroon navy olive orange pink purple red silver tan teal turquoise violet white yellow"""
MATERIALS = """
    acrylic aluminium aluminum bamboo birch brass cardboard ceramic chrome concrete copper cotton denim fabric foam
    glass granite leather mahogany marble mesh metal metallic oak pine plastic plywood porcelain rattan rubber silk
    stainless steel stone suede teak velvet walnut wicker wood wooden wool"""
QUALITIES = """
    antique big bright broken built_in checkered circular clean clear closed cold colorful colourful comfortable
    comfy cosy cozy curly curved cushioned dark deep digital dirty double dry electric empty fancy favorite
    favourite flat floral fluffy folded framed full furry fuzzy giant glossy hard heavy high hot huge large light
    little long low main medium messy mini modern narrow new old open ornate oval padded pale patterned plain
    portable potted rectangular round rustic shallow shiny short shut single slim small soft spare spotted square
    stacked striped stuffed sturdy tall thick thin tidy tiny transparent triangular twin upholstered vintage wet
    wheeled wide wireless wobbly"""
# What a thing is for, or where it belongs. These come before its noun.
PURPOSES = """
    3d air arm back baking base bean bedside bulletin changing charging chopping colored coloured computer
    conference control cooking corner cutting day dining docking dressing drying end exercise filing fire first_aid
    folding foot front frying game gaming guide gym hand hanging head ironing king l litter measuring medicine
    mixing mounted moving music night notice park power queen reading rear rocking rowing scratching seater serving
    sewing shaped shopping side size sized sleeping sliding soccer standing storage swivel t tea tennis throw top
    travel u vending video walk_in walking washing waste watering work writing yoga"""
# These pick one of several.
RANKS = """
    1st 2nd 3rd 4th 5th 6th bigger biggest brightest closer closest darker darkest farther farthest fifth first
    fourth furthest higher highest larger largest last leftmost lighter lightest longer longest lower lowest
    narrowest nearer nearest rightmost second shorter shortest sixth smaller smallest taller tallest third wider
    widest"""
