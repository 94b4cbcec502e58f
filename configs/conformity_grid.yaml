title: Conformity over sample sizes, distributions and up to 200 traits
description: >-
  The paper's calibration, repeated for each sample size and distribution on a coarser grid of λ.
  The surface has no term for n, so it goes wrong where the traits take up much of the sample.

extends: conformity
claims: []
vary:
  n: [250, 500, 1000]
  distribution: [normal, uniform, skewed]
rivals: []
calibration:
  p: [5, 10, 20, 50, 100, 200]
  lambda: {from: 0, to: 1, step: 0.1}
  replicates: 20
validation:
  p: [5, 10, 20, 50, 100, 200]
  lambda: 0.5
  replicates: 300
