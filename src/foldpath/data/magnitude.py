"""The limits on the size of a numeric target.

The spread of squared errors is a fourth power, which must neither underflow nor overflow.
"""

SMALLEST = 1e-50
LARGEST = 1e50
