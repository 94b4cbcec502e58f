study: 4
title: Conformity between varieties
description: >-
  The first application of Zhang, Gu & Li (2016): 11 wheat varieties in 3 replicates, compared on
  their Rapid Visco Analyser (RVA) traits. The paper's data are not available, so its design is
  simulated, and real wine data stand beside it.

experiment: score
runs:
  rva:
    title: 11 varieties × 3 replicates × 7 RVA traits, by the default scoring
    label: Simulated data
    data: bundled:rva_simulated.csv
    group: variety
  rva_within:
    title: The same, under the within-variety covariance that the paper recommends
    label: Simulated data
    data: bundled:rva_simulated.csv
    group: variety
    covariance: within
  wine:
    title: 178 wines of three cultivars against the first (UCI; Aeberhard & Forina, CC BY 4.0)
    data: bundled:wine.csv
    target: W001
    clusters: 3

claims:
  - claim: Distances between the 11 Yangmai varieties
    source: Zhang et al. (2016), Table 3
    published: A table
    input: stand-in
    missing: The RVA measurements are not available, and the table is missing from our copy.
  - claim: Conformities between the 11 Yangmai varieties
    source: Zhang et al. (2016), Table 4
    published: A table
    input: stand-in
    missing: The RVA measurements are not available, and the table is missing from our copy.
  - claim: The near pairs and the clusters of the Yangmai varieties
    source: Zhang et al. (2016), section 3.1 and Fig. 6
    published: Yangmai 5 and 16
    input: stand-in
    missing: The RVA measurements are not available.
  - claim: Breakdown and setback among the RVA traits
    source: Zhang et al. (2016), section 1.5
    published: Make S singular
    holds: rva.singular
    result: rva.derived_traits
    input: stand-in
    note: The value is the number of traits found to be derived, although rounding hides it. They are differences of other traits by definition.
  - claim: The within-variety covariance, where the error is small
    source: Zhang et al. (2016), section 3.1
    published: Cannot be used
    holds: rva_within.mostly_unrelated
    result: rva_within.median_conformity
    input: stand-in
    note: The value is the median conformity. The claim holds if most pairs' whole intervals are at 0. We chose the size of the error, 15% of the SD between varieties.
