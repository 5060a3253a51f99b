description: An exact match, a cent's difference, a late posting, two equal fees with one entry, and an entry too late to match.
parameters:
  tolerance: 0.01
  days_apart: 3
