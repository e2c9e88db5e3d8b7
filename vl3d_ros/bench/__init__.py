"""What `vl3d bench` measures: each stage and interface, beside a plain baseline in the same run."""
