"""The object map: one record for each object, merged from what the sources observe."""
