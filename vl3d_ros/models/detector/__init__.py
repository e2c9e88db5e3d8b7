"""3DETR, with the dense head that the starter size adds."""
