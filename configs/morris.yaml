study: 11
title: Three survival models, when the hazard is not constant
description: >-
  A blind rerun of the worked example in Morris, White & Crowther (2019), Statistics in Medicine
  38:2074. The sample size and the censoring are those of the authors' code. The published values
  are a second-hand transcription of Table 8 in arXiv:1712.03198v3.
label: Simulated data
experiment: compare
seed: 2019

generate: morris.py:generate
methods:
  Exponential: morris.py:exponential
  Weibull: morris.py:weibull
  Cox: morris.py:cox
grid: {gamma: [1, 1.5]}
fixed: {n: 300, log_hazard_ratio: -0.5}
truth: log_hazard_ratio
reference: Weibull
replicates: 1600

# The file gives each value with its Monte Carlo error, as printed.
claims:
  - file: morris_2019.csv
    source: Morris, White & Crowther (2019), Table 8
    table: performance
    input: simulated
