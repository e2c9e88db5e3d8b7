# Which models of Sweet Home 3D's furniture libraries stand for which shape. A model is listed by its name in the
# catalogue. A shape is a class, optionally with the place that it is made for: /top, /wall or /ceiling.
chair: [Chair, Oak chair, Chair with cushion, Folding chair, Osaka chair, Cafe chair, Teck chair, Plastic chair,
  Children chair, Child chair, Class seat, Ryokan chair]
armchair: [Armchair, Winchester armchair, Modern armchair, Rattan armchair]
stool: [Stool, Bar stool, Bar chair, Piano bench]
ottoman: [Armchair ottoman, Puff]
bench: [Bench, Painted bench, Little bank, Wood bank]
sofa: [Corner sofa, Couch, Sofa, Winchester sofa, Futon couch, Clear sofa, Sofa 2 seats, Sofa 3 seats, Burlap sofa,
  Convertible sofa BZ, Rattan sofa]
bed: [Bed, Bunk bed, Child bed, Iron bed, Hospital bed, Captain's bed, Day bed, Futon, Mezzanine bed, Opened convertible sofa BZ]
table: [Table, Oak table, Table with tablecloth, Round table, Cafe table, Folding table, Glass table, Black table,
  Bar table, Wooden alder table, Wooden table, Wooden teak table, Table on trestles, Children table, Rattan table, Technical table, Island extension]
desk: [Desk, Desk table, Wooden desk, Dressing table, Workbench]
coffee table: [Coffee table]
nightstand: [Bedside table]
cabinet: [Television cabinet, Cupboard, Locked locker, Glass door cabinet, High cabinet, TV stand, Filing cabinet, Island, Lower cabinet,
  Small lower cabinet, Lower corner cabinet, Changing table]
cabinet/wall: [Upper cabinet, Small upper cabinet, Upper corner cabinet]
shelf/wall: [Upper shelves cabinet]
cup: [Coffee mug, Coffee cup]
dresser: [Dresser with drawers, Drawers cabinet]
wardrobe: [Wardrobe]
shelf: [Bookcase, Shelves, Vertical shelves, Full bookcase]
toilet: [Toilets unit]
sink: [Washbasin, Small lavatory]
bathtub: [Bath, Corner bathtub, Island bath]
shower: [Shower stall]
refrigerator: [Refrigerator, Large fridge, Fridge, Chest freezer]
stove: [Stove, Large stove, Cooker]
microwave: [Microwave, Small oven, Oven]
range hood: [Range hood, Hood]
washing machine: [Washing machine, Clothes washing machine, Dryer machine]
coffee maker: [Coffee brewer, Coffee maker, Coffee machine]
toaster: [Toaster]
tv: [TV, "TV 16:9"]
tv/wall: [Wall flat TV]
monitor: [Apple iMac 2004, Apple iMac 1998]
laptop: [Laptop, Apple iBook]
printer: [Inkjet printer and scanner]
speaker: [Speaker]
trash can: [Dustbin, Bullet trash can, Recycling bin, Residential trashcan]
lamp: [Lamp]
lamp/top: [Desk lamp, Little lamp, Pedestal vase lamp]
lamp/ceiling: [Hanging light, Pendant lamp, Chandelier lamp, Ceiling lamp]
lamp/wall: [Wall light, Wall spotlight]
curtain: [Curtain, Shower curtain]
radiator: [Radiator]
clock: [Clock]
plant: [Plant, Indoor plant, Yucca, Ficus, Bamboo, Decorative plant, Spathiphyllum]
plant/top: [Little plant, Cactus, Orchids, Spider plant, Succulent plant, Tulips, White lily, Flowers, Bonsai tree]
towel: [Towel]
box: [Box, Crate, Cardboard box, Open cardboard box]
backpack: [Backpack]
bag: [Handbag, Briefcase]
suitcase: [Suitcase]
basket: [Clothes basket, Shopping basket]
bottle: [Bottle, Wine bottle, Beer bottle, Spray bottle]
vase: [Vase, Old jar, Pottery]
clothes: [Folded clothes]
clothes/wall: [Hanging clothes, Jacket, Suit, Dress, Trousers]
shoes: [Sneakers, Slippers, Woman shoes, Bootie, Mocassin]
fan: [Table fan, Rigged fan]
piano: [Upright piano, Grand piano]
guitar: [Electric guitar]
bicycle: [Bike, Bicycle]
person: [Female, Male, Boy, Girl, Holding male, Holding female, Sitting male, Sitting female, Sitting girl]
# Things without a class keep a name of their own.
object: {Rocking horse: rocking horse, Umbrella: umbrella, Basketball: ball, Soccer ball: ball, Barrel: barrel,
  Extinguisher: fire extinguisher, Potty: potty, Baby bed: crib, Crib: crib, Christmas tree: christmas tree,
  Safe: safe, Wheelchair: wheelchair, Chest: chest, Treadmill: treadmill, Indoor bike: exercise bike, Bulldog: dog,
  Dog: dog, Cat: cat, Siamese cat: cat, Baby high chair: high chair, Water cooler: water cooler, Broom: broom,
  Fireplace: fireplace, Clothes horse: drying rack, Step ladder: ladder, Small step ladder: ladder, Stroller: stroller,
  Tricycle: tricycle, Doll house: dollhouse, Skateboard: skateboard, Clothes rack: clothes rack, Pallet: pallet,
  Football table: foosball table, Toilet brush: toilet brush, Cone: traffic cone, Mannequin male: mannequin,
  Wood logs: firewood, Bidet: bidet, Tennis racket: tennis racket, Toy train: toy train, Basin: bucket,
  Trunck: trunk, Furnace: furnace, Pool table: pool table, Abdominal bench: weight bench, Punching ball: punching bag}
object/top: {Teddy bear: teddy bear, Mixer: mixer, Knife stand: knife block, Headphones: headphones, Blender: blender,
  Large pan: pan, Radio: radio, Bread box: bread box, Chessboard: chessboard, Kitchen scale: scale, Bowl: bowl,
  Espresso kettle: kettle, Teapot: teapot, Plate: plate, Tray: tray, DVD player: dvd player, Phone: telephone,
  Letter tray: tray, Candle: candle, Mini stereo: stereo, Stereo amplifier: stereo, Doll: doll, Hat: hat, Cap: hat,
  Video projector: projector, Helmet: helmet, PlayStation: game console, Bowl with fruits: bowl, Drill: drill,
  Paper towel holder: paper towel roll, Deep fryer: deep fryer, Birthday cake: cake, Bread: bread, Gift: present,
  Reflex camera: camera, Aquarium: aquarium, Utensils pot: utensils, Sandwich maker: sandwich maker, Newspaper: newspaper}
object/wall: {Boiler: water heater, Electric water heater: water heater, Gaz water heater: water heater,
  Air conditioning - Internal unit: air conditioner, Dart game: dartboard, Wall hanger: coat rack, Urinal: urinal,
  Towel rack: towel rack, Intercom: intercom, Emergency sign: sign, Calendar: calendar, Kitchen tools: utensils,
  Toilet paper dispenser: dispenser, Shower head and faucet: shower head, Cuckoo clock: cuckoo clock}
