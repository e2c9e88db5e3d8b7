# An earlier request of the dialogue, and the reply that it got.
string text
string reply
