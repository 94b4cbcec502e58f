study: 12
title: Four tests for equal means, when the variances differ
description: >-
  A blind rerun of Brown & Forsythe (1974), Technometrics 16:129, from their stated design. The
  published values are a second-hand transcription, so an odd cell may be the copyist's.
label: Simulated data
experiment: compare
seed: 1974

generate: brown_forsythe.py:generate
vectorised: true
methods:
  F: brown_forsythe.py:anova
  F*: brown_forsythe.py:brown_forsythe
  Welch: brown_forsythe.py:welch
  James: brown_forsythe.py:james
replicates: 100000   # Ten times the source's, so that our own error hardly widens a band.

runs:
  size:
    title: How often each test rejects equal means
    grid: {alpha: [0.01, 0.05, 0.10]}
    common: [alpha]
    truth: 0   # The means are equal, so each rejection is a type I error.
    figures: {x: scenario, facets: [alpha]}
    scenarios:
      - {name: n 4 4 4 4; SD 1 1 1 1, sizes: [4, 4, 4, 4], sds: [1, 1, 1, 1]}
      - {name: n 4 4 4 4; SD 1 2 2 3, sizes: [4, 4, 4, 4], sds: [1, 2, 2, 3]}
      - {name: n 4 8 10 12; SD 1 1 1 1, sizes: [4, 8, 10, 12], sds: [1, 1, 1, 1]}
      - {name: n 4 8 10 12; SD 1 2 2 3, sizes: [4, 8, 10, 12], sds: [1, 2, 2, 3]}
      - {name: n 4 8 10 12; SD 3 2 2 1, sizes: [4, 8, 10, 12], sds: [3, 2, 2, 1]}
      - {name: n 11 11 11 11; SD 1 1 1 1, sizes: [11, 11, 11, 11], sds: [1, 1, 1, 1]}
      - {name: n 11 11 11 11; SD 1 2 2 3, sizes: [11, 11, 11, 11], sds: [1, 2, 2, 3]}
      - {name: n 11 16 16 21; SD 1 1 1 1, sizes: [11, 16, 16, 21], sds: [1, 1, 1, 1]}
      - {name: n 11 16 16 21; SD 3 2 2 1, sizes: [11, 16, 16, 21], sds: [3, 2, 2, 1]}
      - {name: n 11 16 16 21; SD 1 2 2 3, sizes: [11, 16, 16, 21], sds: [1, 2, 2, 3]}
      - {name: n 4 4 4 4 4 4; SD 1 1 1 1 1 1, sizes: [4, 4, 4, 4, 4, 4], sds: [1, 1, 1, 1, 1, 1]}
  power:
    title: Power at the 5% level, with groups of 11, 16, 16 and 21
    fixed: {alpha: 0.05, sizes: [11, 16, 16, 21]}
    scenarios:
      - {name: equal SDs, sds: [1, 1, 1, 1], means: [1, 0, 0, 0]}
      - {name: unequal SDs, sds: [3, 2, 2, 1], means: [1.3, 0, 0, 1.3]}

# Our copy does not give the source's replicates. 10,000 is an assumption.
claims:
  - file: brown_forsythe_1974_size.csv
    source: Brown & Forsythe (1974), Table 1
    table: size/performance
    where: {measure: rejection}
    percent: true
    source_replicates: 10000
    input: simulated
  - file: brown_forsythe_1974_power.csv
    source: Brown & Forsythe (1974), Table 2
    table: power/performance
    where: {measure: rejection}
    percent: true
    source_replicates: 10000
    input: simulated
