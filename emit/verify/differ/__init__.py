"""`diff`: judges a back end on any module against NumPy in float64, and names the ops that it gets wrong."""
