string name
float32 instant   # Eq. (4).
float32 window    # Eq. (8): the time-weighted mean of Eq. (4) over this recipe's window.
string[] missing  # Needed, and not on the counter.
string[] unused   # On the counter, and not yet handled.
