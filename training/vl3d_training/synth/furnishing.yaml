# What each kind of room holds. An entry is `shape: mean number`, and shapes are placed in the order listed.
# A shape's suffix is its place: /wall, /ceiling, or /top for on other furniture. /free stands away from the walls.
rooms:
  bedroom: {share: 20, sides: [2.6, 5.6], items: {bed: 1.15, wardrobe: 0.55, desk: 0.5, dresser: 0.5, shelf: 0.5,
    cabinet: 0.4, armchair: 0.25, sofa: 0.12, chair: 0.3, table: 0.2, ottoman: 0.15, stool: 0.1, lamp: 0.3,
    refrigerator: 0.06, rug: 0.25, clothes: 0.6, clothes/wall: 0.4, shoes: 0.6, backpack: 0.4, suitcase: 0.25,
    basket: 0.35, guitar: 0.1, fan: 0.12, mirror/wall: 0.2, tv/wall: 0.12, picture/wall: 1.5, shelf/wall: 0.4,
    pillow: 0.1, towel/wall: 0.15}}
  living room: {share: 18, sides: [3.2, 7.0], items: {sofa: 1.0, sofa/free: 0.35, armchair: 0.6, armchair/free: 0.6,
    table/free: 0.5, coffee table/free: 0.2, table: 0.6, cabinet: 1.1, shelf: 0.7, piano: 0.12, ottoman/free: 0.35, chair: 0.4, desk: 0.15,
    stool/free: 0.2, bench: 0.1, lamp: 0.8, plant: 0.7, rug: 0.5, tv/wall: 0.3, picture/wall: 1.8, speaker: 0.3,
    guitar: 0.1, bicycle: 0.08, shelf/wall: 0.3, clock/wall: 0.2, basket: 0.15, lamp/wall: 0.2, mirror/wall: 0.1}}
  kitchen: {share: 12, sides: [2.4, 5.2], items: {table/free: 0.45, table: 0.25, shelf: 0.3, cabinet: 0.35, stool: 0.4,
    cabinet/free: 0.15, trash can: 0.8, washing machine: 0.12, shelf/wall: 0.35, clock/wall: 0.25, towel/wall: 0.3, picture/wall: 0.4}}
  dining room: {share: 6, sides: [3.0, 6.0], items: {table/free: 1.3, cabinet: 1.0, shelf: 0.4, chair: 0.6, bench: 0.25,
    plant: 0.6, picture/wall: 1.5, lamp/ceiling: 0.4, lamp: 0.2, refrigerator: 0.1, rug: 0.2, clock/wall: 0.2}}
  bathroom: {share: 14, sides: [1.5, 3.4], items: {bathtub: 0.55, toilet: 0.92, shower: 0.25, cabinet: 0.25, shelf: 0.2,
    washing machine: 0.2, trash can: 0.4, towel/wall: 1.8, cabinet/wall: 0.25, shelf/wall: 0.3, basket: 0.2, rug: 0.3,
    stool: 0.08, object/wall: 1.5, picture/wall: 0.2, lamp/wall: 0.2, clothes/wall: 0.15}}
  office: {share: 13, sides: [2.6, 6.5], items: {desk: 1.8, desk/free: 0.6, shelf: 1.1, cabinet: 1.3, table/free: 0.25,
    table: 0.3, chair: 0.6, office chair/free: 0.6, sofa: 0.15, armchair: 0.2, whiteboard/wall: 0.6, trash can: 0.8,
    box: 0.8, backpack: 0.5, plant: 0.3, picture/wall: 0.7, cabinet/wall: 0.25, shelf/wall: 0.3, printer: 0.1,
    refrigerator: 0.06, fan: 0.08, bicycle: 0.05, clock/wall: 0.15, clothes/wall: 0.15}}
  meeting room: {share: 7, sides: [3.4, 7.2], items: {table/free: 2.0, table: 0.4, chair: 2.0, chair/free: 0.6,
    armchair: 0.4, whiteboard/wall: 0.9, tv/wall: 0.5, cabinet: 0.5, trash can: 0.7, picture/wall: 0.7, plant: 0.2,
    clock/wall: 0.3, stool/free: 0.3}}
  storage room: {share: 4, sides: [1.8, 4.5], items: {shelf: 2.0, cabinet: 0.8, washing machine: 0.7, wardrobe: 0.3,
    box: 3.0, basket: 0.7, suitcase: 0.5, bicycle: 0.3, sink: 0.2, bag: 0.6, object: 2.0, clothes/wall: 0.4,
    cabinet/wall: 0.3, refrigerator: 0.12, table: 0.3}}
  corridor: {share: 3, sides: [1.4, 8.0], items: {bench: 0.3, cabinet: 0.4, shoes: 0.8, clothes/wall: 0.5,
    picture/wall: 0.8, mirror/wall: 0.2, plant: 0.2, chair: 0.3, shelf: 0.2}}

# Added to every room that is not bare.
everywhere: {radiator/wall: 0.35, trash can: 0.45, box: 0.4, bag: 0.35, object: 1.2, object/wall: 1.0,
  curtain/wall: 0.16, bag/wall: 0.15, backpack/wall: 0.04, picture/wall: 0.4, lamp: 0.18, plant: 0.2, lamp/ceiling: 0.15, person/free: 0.04}

# What stands on what.
tops:
  bed: {pillow: 2.2, blanket: 0.3, clothes: 0.25, backpack: 0.06, towel: 0.05, object/top: 0.25, laptop: 0.05}
  sofa: {pillow: 1.4, blanket: 0.25, clothes: 0.1, backpack: 0.06, object/top: 0.1}
  armchair: {pillow: 0.4, blanket: 0.06}
  chair: {clothes: 0.03, backpack: 0.02, pillow: 0.02}
  bench: {pillow: 0.2, bag: 0.15}
  desk: {monitor: 0.9, keyboard: 0.5, laptop: 0.3, lamp/top: 0.35, book: 0.7, cup: 0.35, bottle: 0.3, printer: 0.12,
    box: 0.35, speaker: 0.08, plant/top: 0.1, bag: 0.1, clothes: 0.08, basket: 0.06, object/top: 1.8}
  table: {plant/top: 0.15, vase: 0.12, book: 0.3, cup: 0.3, bottle: 0.3, laptop: 0.12, lamp/top: 0.15, box: 0.12,
    monitor: 0.06, bag: 0.1, clothes: 0.05, object/top: 1.0}
  coffee table: {book: 0.4, plant/top: 0.15, vase: 0.12, cup: 0.25, laptop: 0.06, object/top: 0.7}
  nightstand: {lamp/top: 0.6, book: 0.25, bottle: 0.12, object/top: 0.5}
  cabinet: {tv: 0.3, lamp/top: 0.15, plant/top: 0.25, vase: 0.15, box: 0.25, book: 0.3, printer: 0.1, microwave: 0.05,
    speaker: 0.1, basket: 0.08, object/top: 1.0}
  dresser: {tv: 0.2, lamp/top: 0.25, plant/top: 0.15, box: 0.2, clothes: 0.15, bottle: 0.2, object/top: 1.0}
  wardrobe: {box: 0.3, suitcase: 0.1, bag: 0.1}
  shelf: {box: 0.4, book: 0.6, plant/top: 0.2, vase: 0.12, basket: 0.15, object/top: 0.6}
  counter: {microwave: 0.22, coffee maker: 0.22, toaster: 0.16, bottle: 0.7, cup: 0.3, plant/top: 0.06, object/top: 1.1}
  refrigerator: {microwave: 0.1, box: 0.2, object/top: 0.2}
  washing machine: {basket: 0.2, bottle: 0.3, clothes: 0.15}
  piano: {book: 0.3, lamp/top: 0.2, vase: 0.2}
  bathtub: {bottle: 0.8}
  box: {box: 0.3}

# The range of heights of the lower edge of what hangs on a wall.
hanging: {picture: [1.0, 1.65], mirror: [0.8, 1.25], whiteboard: [0.8, 1.05], tv: [0.9, 1.4], clock: [1.6, 2.0],
  radiator: [0.08, 0.22], towel: [0.5, 1.25], clothes: [0.55, 0.85], shelf: [0.95, 1.55], cabinet: [1.15, 1.55],
  lamp: [1.45, 1.9], object: [0.6, 1.8], bag: [0.5, 1.4], backpack: [0.7, 1.4], curtain: [0.02, 0.1],
  air conditioner: [1.3, 2.0], bulletin board: [0.85, 1.25], fire extinguisher: [0.5, 1.1], grab bar: [0.75, 1.0],
  paper towel dispenser: [0.9, 1.3], soap dispenser: [0.95, 1.25], telephone: [1.2, 1.4], toilet paper: [0.55, 0.8],
  urinal: [0.35, 0.55]}

# What lived-in rooms hold besides.
lived_in:
  rooms:
    bedroom: {ironing board: 0.06, bean bag: 0.05, teddy bear: 0.06, coat rack: 0.05, vacuum cleaner: 0.04, ball: 0.05,
      air conditioner/wall: 0.08, bulletin board/wall: 0.06, scale: 0.04, tv: 0.04}
    living room: {fireplace: 0.12, stairs: 0.08, bean bag: 0.07, coat rack: 0.08, vacuum cleaner: 0.07, ball: 0.08,
      air conditioner/wall: 0.06, shoes: 0.4, ironing board: 0.03, teddy bear: 0.04, pillow: 0.15}
    kitchen: {fire extinguisher/wall: 0.1, paper towel dispenser/wall: 0.15, soap dispenser/wall: 0.12, cart: 0.1,
      water cooler: 0.12, bucket: 0.08, bulletin board/wall: 0.08}
    dining room: {fireplace: 0.06, cart: 0.06, stairs: 0.04}
    bathroom: {grab bar/wall: 0.5, paper towel dispenser/wall: 0.3, soap dispenser/wall: 0.4, urinal/wall: 0.12,
      scale: 0.15, bucket: 0.1, toilet paper/wall: 0.25}
    office: {computer tower: 0.2, divider/free: 0.2, bulletin board/wall: 0.25, coat rack: 0.1, water cooler: 0.06,
      copier: 0.15, cart: 0.08, telephone/wall: 0.03, air conditioner/wall: 0.06, fire extinguisher/wall: 0.05}
    meeting room: {bulletin board/wall: 0.2, cart: 0.1, coat rack: 0.08, water cooler: 0.06, divider/free: 0.06,
      sofa: 0.25, armchair/free: 0.5, coffee table/free: 0.3, chair/free: 0.6, stairs: 0.04}
    storage room: {ladder: 0.35, bucket: 0.5, cart: 0.25, vacuum cleaner: 0.3, ironing board: 0.15, copier: 0.3}
    corridor: {stairs: 0.3, copier: 0.1,
      coat rack: 0.25, fire extinguisher/wall: 0.3, bulletin board/wall: 0.3, water cooler: 0.1}
  everywhere: {chair/free: 0.25, chair: 0.2, office chair/free: 0.1, ladder: 0.015, bucket: 0.02, fire extinguisher: 0.015}
  tops:
    desk: {telephone: 0.25, tissue box: 0.06, monitor: 0.2, computer tower: 0.04}
    table: {paper: 0.2, telephone: 0.06, tissue box: 0.04}
    coffee table: {paper: 0.15, tissue box: 0.05}
    nightstand: {telephone: 0.15, tissue box: 0.1}
    counter: {kettle: 0.2, dish rack: 0.15, paper towel roll: 0.25, tissue box: 0.04, printer: 0.03}
    cabinet: {paper: 0.08}
    bed: {teddy bear: 0.08}
    chair: {bag: 0.03}
    office chair: {bag: 0.03, clothes: 0.03}
