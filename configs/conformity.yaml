study: 1
title: Conformity, calibrated and validated
description: >-
  The Monte Carlo experiment of Zhang, Gu & Li (2016), "A new algorithm for conformity and its
  application", Acta Agronomica Sinica, doi:10.3724/SP.J.1006.2016.00141. Our copy lacks the fitted
  equation. Its text takes x from the sample behind the covariance, and leaves that sample's size
  and the standard open. The design here is our reconstruction, chosen with the published figures in view.

experiment: conformity
seed: 2016
distribution: normal   # or uniform, skewed, heavy-tailed
n: 200                 # rows behind the covariance; or known
standard: drawn        # or centre
surface: power         # or exponential, hyperbolic, or a formula in d and p
calibration:
  p: [3, 5, 10, 15, 20, 25, 30]
  lambda: {from: 0, to: 1, step: 0.01}
  replicates: 30
validation:
  p: 20
  lambda: {from: 0.05, to: 0.95, step: 0.05}
  replicates: 5000
evaluate:
  - {d: 0.251, p: 18}

# The paper's calibration and validation were as large as ours, so its sampling error is taken to
# equal ours.
claims:
  - claim: Mean of r at λ = 0.5, p = 20
    source: Zhang et al. (2016), section 2.3
    published: "0.502"
    result: {table: validation, column: mean, where: {p: 20, lambda: 0.5}}
    std_error: {table: validation, column: bias_se, where: {p: 20, lambda: 0.5}}
    source_error: {table: validation, column: bias_se, where: {p: 20, lambda: 0.5}}
    input: reconstructed
    settings: &papers_design
      calibration.p: [3, 5, 10, 15, 20, 25, 30]
      calibration.lambda: {from: 0, to: 1, step: 0.01}
      calibration.replicates: 30
      validation.p: 20
      validation.lambda: {from: 0.05, to: 0.95, step: 0.05}
      validation.replicates: 5000
  - claim: SD of r at λ = 0.5, p = 20
    source: Zhang et al. (2016), section 2.3
    published: "0.0849"
    result: {table: validation, column: sd, where: {p: 20, lambda: 0.5}}
    std_error: {table: validation, column: sd_se, where: {p: 20, lambda: 0.5}}
    source_error: {table: validation, column: sd_se, where: {p: 20, lambda: 0.5}}
    input: reconstructed
    settings: *papers_design
    note: It depends on n, which the paper does not give. A smaller sample widens it.
  - claim: r at d = 0.2510, p = 18
    source: Zhang et al. (2016), section 3.2
    published: "0.9089"
    result: {table: evaluations, column: conformity, where: {d: 0.251, p: 18}}
    std_error: {table: evaluations, column: std_error, where: {d: 0.251, p: 18}}
    source_error: {table: evaluations, column: std_error, where: {d: 0.251, p: 18}}
    input: reconstructed
    settings: *papers_design
    note: The paper's equation (5) is missing from our copy, so this is our surface.
  - claim: The shape of r at λ = 0.5
    source: Zhang et al. (2016), Fig. 3
    published: Close to normal
    holds: middle_is_near_normal
    result: middle_skewness
    input: reconstructed
    settings: *papers_design
    note: The value is the skewness. The claim holds if that is within ±0.5.
  - claim: The bias at λ = 0.05
    source: Zhang et al. (2016), section 2.3
    published: Slightly biased
    holds: lowest_is_biased
    result: lowest_bias
    input: reconstructed
    settings: *papers_design
    note: The value is the bias, which comes from clipping at 0. The claim holds if it exceeds three standard errors.
  - claim: The bias at every higher λ
    source: Zhang et al. (2016), section 2.3
    published: r agrees with λ
    holds: other_biases_are_small
    result: largest_other_bias
    input: reconstructed
    settings: *papers_design
    note: The value is the largest bias. The claim holds if that is within ±0.02. Clipping at 0 also lifts the mean at the next values of λ.
  - claim: The shape of r at λ = 0.05
    source: Zhang et al. (2016), Fig. 5
    published: Clearly skewed
    holds: lowest_is_skewed
    result: lowest_skewness
    input: reconstructed
    settings: *papers_design
    note: The value is the skewness. The claim holds if that is beyond ±0.5.
  - claim: The scatter of r at λ = 0.95
    source: Zhang et al. (2016), Fig. 5
    published: Tightest near λ = 1
    holds: highest_is_tightest
    result: highest_sd
    input: reconstructed
    settings: *papers_design
    note: The value is the SD. The claim holds if no other λ has a smaller one.
  - claim: The distance of single draws
    source: Zhang et al. (2016), section 2.1 and Fig. 1
    published: Falls as λ rises
    holds: distance_falls
    result: distance_trend
    input: reconstructed
    settings: *papers_design
    note: The value is the rank correlation. The claim holds if that is below −0.5.
  - claim: The mean distance against λ
    source: Zhang et al. (2016), section 2.1
    published: Not a straight line
    holds: distance_is_curved
    result: distance_curvature
    input: reconstructed
    settings: *papers_design
    note: The value is the share of a line's sum of squares that a parabola removes. The claim holds if that is above a half.
  - claim: The number of traits
    source: Zhang et al. (2016), section 1.3
    published: Sets the scale of d
    holds: traits_scale_distance
    result: traits_ratio
    input: reconstructed
    settings: *papers_design
    note: The value is the mean d at p = 30 over that at p = 3. The claim holds if that is above 2.
  - claim: r at λ = 0.45 and 0.55
    source: Zhang et al. (2016), Fig. 4
    published: Centred on λ
    holds: flanks_are_centred
    result: flanks_bias
    input: reconstructed
    settings: *papers_design
    note: The value is the larger bias. The claim holds if that is within ±0.02.
  - claim: The shape of r at λ = 0.95
    source: Zhang et al. (2016), Fig. 5
    published: Skewed to the left
    holds: highest_leans_left
    result: highest_skewness
    input: reconstructed
    settings: *papers_design
    note: The value is the skewness. The claim holds if that is three standard errors below 0.
  - claim: The surface's parameters and t tests, and the other rows of the validation
    source: Zhang et al. (2016), Tables 1 and 2
    published: Two tables
    input: reconstructed
    missing: Equation (5) and both tables are missing from our copy of the paper.
