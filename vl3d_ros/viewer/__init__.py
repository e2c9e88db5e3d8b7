"""`vl3d view`: a scene in a browser, to look round and to talk to."""
