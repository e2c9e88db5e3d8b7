# colcon does not look for a package inside a package.
build:
  base-paths: [., vl3d_interfaces]
list:
  base-paths: [., vl3d_interfaces]
test:
  base-paths: [., vl3d_interfaces]
