study: 6
title: Robustness of conformity
description: >-
  What Zhang, Gu & Li (2016) claim in words, put to the test; every reading of their experiment
  against their three published numbers; and their surface against simlab's default scoring.

experiment: robustness
seed: 2016
replicates: 500
point: {d: 0.251, p: 18}
designs:
  - {p: 5, n: 33, tables: 200}
  - {p: 20, n: 40, tables: 200}
  - {p: 100, n: 1000, tables: 15}
  - {p: 5, n: 11, replicates: 3, tables: 200}
  - {p: 5, n: 33, missing: 0.1, tables: 100}
  - {p: 5, n: 33, distribution: skewed, tables: 100}
  - {p: 5, n: 33, distribution: heavy-tailed, tables: 100}

# The paper gives no numbers for these, so the designs and the limits are ours.
claims:
  - claim: Units and spread of the traits
    source: Zhang et al. (2016), sections 1.3 and 2.1
    published: Do not matter
    holds: spread_is_harmless
    result: spread_bias
    input: stand-in
    note: The value is the largest bias, for SDs that differ by up to 10⁹. The claim holds if that is within ±0.02.
  - claim: The Euclidean distance
    source: Zhang et al. (2016), section 1.2
    published: Fails validation
    holds: euclidean_spread_distorts
    result: euclidean_spread_bias
    input: stand-in
    note: The value is the largest bias at unequal SDs. The claim holds if that is beyond ±0.02. The strains table also has it on independent traits of equal SD.
  - claim: Correlation, for the Euclidean distance
    source: Zhang et al. (2016), section 1.2
    published: Distorts it
    holds: euclidean_correlation_distorts
    result: euclidean_correlation_bias
    input: stand-in
    note: The value is the largest bias, at correlations up to 0.99. The claim holds if that is beyond ±0.02.
  - claim: Strong correlation
    source: Zhang et al. (2016), section 4.3
    published: Distorts the relation
    holds: correlation_distorts
    result: correlation_bias
    input: stand-in
    note: The value is the largest bias, at correlations up to 0.99. The claim holds if that is beyond ±0.02. The Mahalanobis distance is the same under any linear mixing of the traits. The strains table also has a standard that does not share the correlation, which may be what the paper saw.
  - claim: Means of 30 draws
    source: Zhang et al. (2016), section 1.2
    published: Are stable enough
    holds: thirty_draws_is_harmless
    result: thirty_draws_bias
    input: stand-in
    note: The value is the mean r less that from exact means. The claim holds if that is within ±0.02.
  - claim: Uniform traits in place of normal ones
    source: Zhang et al. (2016), sections 1.1 and 4.3
    published: The same relation
    holds: uniform_is_harmless
    result: uniform_bias
    input: stand-in
    note: The value is the bias under the surface for normal traits. The claim holds if that is within ±0.02.
  - claim: Skewed and heavy-tailed traits
    source: Zhang et al. (2016), section 2.1
    published: Suits all kinds of sample
    holds: other_distributions_is_harmless
    result: other_distributions_bias
    input: stand-in
    note: The value is the larger bias. The claim holds if that is within ±0.02.
  - claim: Samples of 25 to 1000 rows
    source: Zhang et al. (2016), sections 2.1 and 2.2
    published: r depends on d and p alone
    holds: sample_size_is_harmless
    result: sample_size_bias
    input: stand-in
    note: The value is the largest bias. The claim holds if that is within ±0.02. A covariance from few rows inflates d, and the surface has no term for n.
  - claim: The correction for missing values
    source: Zhang et al. (2016), section 4.2
    published: A formula
    input: stand-in
    missing: The formula is missing from our copy. The scoring table tests our substitute.
