study: 3
title: Tree height on diameter, through chosen points and by least squares
description: >-
  The worked example of Smolyanov's forest biometry lecture, chapter 10: a line and a parabola, each
  fitted in two ways. Its Table 10.1 is not available, so the heights are model-reconstructed to
  agree with the printed figures; agreement checks the formulas, and is no independent replication.
label: Model-reconstructed data
seed: 2016
experiment: fit
data: bundled:tree_heights_reconstructed.csv
id: class
response: height_m
predictor: diameter_cm
model: [line, parabola]
through: ["2,6", "1,3,8"]
errors: ordinary
figures:
  rename: {height_m: Height (m), diameter_cm: Diameter (cm)}
claims:
  - claim: Sum of squares of the line through classes 2 and 6
    source: Smolyanov, Table 10.4
    published: "5.3"
    result: {table: models, column: rss, where: {model: line, method: "through 2,6"}}
    input: reconstructed
  - claim: Error m of the line through classes 2 and 6
    source: Smolyanov, chapter 10
    published: "0.87"
    result: {table: models, column: m, where: {model: line, method: "through 2,6"}}
    input: reconstructed
  - claim: Error m of the least-squares line
    source: Smolyanov, chapter 10
    published: "0.82"
    result: {table: models, column: m, where: {model: line, method: least squares}}
    input: reconstructed
  - claim: Error m of the parabola through classes 1, 3 and 8
    source: Smolyanov, chapter 10
    published: "0.53"
    result: {table: models, column: m, where: {model: parabola, method: "through 1,3,8"}}
    input: reconstructed
  - claim: Error m of the least-squares parabola
    source: Smolyanov, chapter 10
    published: "0.49"
    result: {table: models, column: m, where: {model: parabola, method: least squares}}
    input: reconstructed
  - claim: Lowest measure of alignment r₁ of the four curves
    source: Smolyanov, Tables 10.6 and 10.7
    published: "0.975"
    result: lowest_r1
    input: reconstructed
  - claim: Highest measure of alignment r₁ of the four curves
    source: Smolyanov, Tables 10.6 and 10.7
    published: "0.993"
    result: highest_r1
    input: reconstructed
  - claim: Least squares lowers the line's error m
    source: Smolyanov, chapter 10
    published: "5%"
    result: {table: gains, column: m_reduction, where: {model: line, than_model: line}}
    input: reconstructed
    note: >-
      The lecture's own 0.82 and 0.87 give 5.7%. The reconstructed table misses each by under 0.01,
      in opposite directions, which widens the gap.
  - claim: The parabola's sum of squares is smaller than the line's
    source: Smolyanov, Tables 10.4 and 10.5
    published: More than threefold
    holds: rss_over_threefold
    result: lowest_rss_ratio
    input: reconstructed
    note: Ours is the lower of two ratios, by least squares and through chosen points.
  - claim: The parabola's error m is smaller than the line's
    source: Smolyanov, chapter 10
    published: Almost twofold
    holds: m_almost_halved
    result: lowest_m_ratio
    input: reconstructed
    note: Ours is the lower of the two ratios. We read "almost twofold" as from 1.5 to 2.
  - claim: The residuals' signs show no wrong curve
    source: Smolyanov, Tables 10.4 and 10.5
    published: Not all of one sign, nor one run of each
    holds: all_signs_pass
    input: reconstructed
    note: Each curve has three or more runs of signs, zeros left out.
  - claim: Efficiency index F
    source: Smolyanov, chapter 10
    published: Named, with no value
    input: reconstructed
    missing: Our copy has neither its formula nor its value. The models table gives the regression F.
