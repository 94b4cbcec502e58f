study: 13
title: Critical values of Lilliefors's test for normality
description: >-
  A blind rerun of the table in Lilliefors (1967), JASA 62:399, and of its correction by Dallal &
  Wilkinson (1986), American Statistician 40:294. The published values are second-hand
  transcriptions, so an odd cell may be the copyist's.
label: Simulated data
experiment: sweep
seed: 1967

function: lilliefors.py:distance
vectorised: true
grid:
  n: [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 25, 30, 40, 100, 400, 900]
replicates: 40000
quantiles: [0.8, 0.85, 0.9, 0.95, 0.99, 0.999]

claims:
  - file: lilliefors_1967.csv
    source: Lilliefors (1967)
    table: quantiles
    source_replicates: 1000   # The paper says 1000 or more.
    input: simulated
  - file: dallal_wilkinson_1986.csv   # Its replicates are not known, so only our error counts.
    source: Dallal & Wilkinson (1986)
    table: quantiles
    input: simulated
