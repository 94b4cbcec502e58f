study: 5
title: Recovery of regression effects
description: >-
  The second application of Zhang, Gu & Li (2016): iterative screen regression recovers 18 known
  effects 100 times, and conformity measures how well. The effects are the paper's. It gives no
  design, so the markers, the sample size and the noise are ours.

experiment: recovery
seed: 2016
markers: 360
individuals: 400
noise: 2.5
replicates: 100
effects:
  intercept: 100.0
  X20: 1.7
  X35: 3.0
  X80: -3.8
  X125: 3.5
  X160: -3.8
  X205: -3.7
  X250: -4.3
  X290: 4.5
  X320: -5.0
  X355: 4.2
  X35*X280: 2.0
  X100*X335: -2.5
  X130*X180: 2.7
  X110*X195: -3.2
  X220*X305: -3.5
  X145*X265: 2.9
  X250*X355: 3.8

# The paper also made 100 runs, so its sampling error is taken to equal ours.
claims:
  - claim: Distance of the mean estimates from the truth
    source: Zhang et al. (2016), section 3.2
    published: "0.2510"
    result: distance
    std_error: distance_error
    source_error: distance_error
    input: stand-in
    settings: &papers_runs {replicates: 100}
    note: Any unbiased estimator gives 0.22 on average over 100 runs, with a wide scatter, so agreement says little.
  - claim: The estimates of iterative screen regression
    source: Zhang et al. (2016), section 3.2, Fig. 7 and Table 5
    published: Agree with the truth
    holds: as_if_terms_were_known
    result: oracle_share
    input: stand-in
    settings: *papers_runs
    note: >-
      The value is the share of runs whose estimates are those of least squares on the true terms,
      to half a standard error. The claim holds if that is 0.9 or more, and Hotelling's test finds
      no bias at the 1% level.
