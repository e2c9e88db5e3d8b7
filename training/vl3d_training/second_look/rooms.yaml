# The lived-in rooms that the shipped second look learns from.
shapes: [/usr/share/sweethome3d/furniture]
generated:
  lived_in: {rooms: 2600, seed: 3000000, lived_in: true}
  lived_in_validation: {rooms: 60, seed: 950000, lived_in: true}
