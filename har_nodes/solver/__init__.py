"""The group lasso of Eq. (5), and Algorithm 1. It knows nothing of activities."""
