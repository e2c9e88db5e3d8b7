# How a request ended.

# The goal succeeded.
string FOUND="found"
string AMBIGUOUS="ambiguous"
string NOT_FOUND="not_found"
string ANSWERED="answered"
string UNKNOWN="unknown"
string PLANNED="planned"
string ARRIVED="arrived"
string SEARCHING="searching"

# The goal was aborted or cancelled. `follow` also aborts on AMBIGUOUS and NOT_FOUND.
string NO_DATA="no_data"
string STALE="stale"
string INVALID="invalid"
string BUSY="busy"
string CANCELLED="cancelled"
string FAILED="failed"
string NEGATED="negated"
string UNSUPPORTED="unsupported"
string UNREACHABLE="unreachable"
string NOT_SEEN="not_seen"

string code
# For a person: the cause, and what to change.
string message
