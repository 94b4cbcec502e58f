study: 9
title: Ranking and grading by projection pursuit
description: >-
  Lecture 7.4 of a Chinese course on the evaluation of water resources systems. Its table of
  counties could not be found, so the real wine data are ranked instead, with every trait taken as
  a benefit. Its flood standard is partly reconstructed, and the floods graded here are simulated.
seed: 2016

runs:
  wine:
    title: Ranking 178 wines on 13 traits
    experiment: rank
    data: bundled:wine.csv
    cost: []
  flood:
    title: Grading floods by area and loss
    label: Model-reconstructed standard, simulated cases
    experiment: grade
    data: bundled:flood_cases_simulated.csv
    standard: bundled:flood_standard_reconstructed.csv

claims:
  - claim: Scores of eight counties of north-west Guizhou
    source: Lecture 7.4, clustering example
    published: 1.295, 1.283, 1.722, 2.191, 1.728, 1.25, 0.271, 1.282
    input: stand-in
    missing: The table of ten climate indicators for the eight counties is not available.
  - claim: Order of the counties
    source: Lecture 7.4, clustering example
    published: 4 5 3 6 1 2 8 7
    input: stand-in
    missing: >-
      The counties' table is not available. The printed order contradicts the printed scores, by
      which county 6 (1.25) comes after counties 1, 2 and 8.
  - claim: Classes of the counties
    source: Lecture 7.4, clustering example
    published: Three, with counties 4 and 7 each alone
    input: stand-in
    missing: The counties' table is not available, and the lecture gives no rule for its classes.
  - claim: Order of the climate indicators' influence
    source: Lecture 7.4, clustering example
    published: 3 2 4 1 7 8 5 6 10 9
    input: stand-in
    missing: The counties' table is not available.

  - claim: Weight of the flooded area
    source: Lecture 7.4, grading example
    published: "0.7388"
    result: {table: flood/model, column: draws_mean, where: {parameter: weight of area}}
    std_error: {table: flood/model, column: draws_mcse, where: {parameter: weight of area}}
    source_error: {table: flood/model, column: draws_sd, where: {parameter: weight of area}}
    input: reconstructed
    settings: &lecture {flood.samples: 5}
    note: &flat >-
      The best direction has a closed form, and no regenerated draw gives the printed one. The
      index is very flat there, so the lecture's optimiser probably stopped early.
  - claim: Weight of the economic loss
    source: Lecture 7.4, grading example
    published: "0.6739"
    result: {table: flood/model, column: draws_mean, where: {parameter: weight of loss}}
    std_error: {table: flood/model, column: draws_mcse, where: {parameter: weight of loss}}
    source_error: {table: flood/model, column: draws_sd, where: {parameter: weight of loss}}
    input: reconstructed
    settings: *lecture
    note: *flat
  - claim: The logistic's intercept, c1
    source: Lecture 7.4, grading example
    published: "-1.251"
    result: {table: flood/model, column: draws_mean, where: {parameter: c1}}
    std_error: {table: flood/model, column: draws_mcse, where: {parameter: c1}}
    source_error: {table: flood/model, column: draws_sd, where: {parameter: c1}}
    input: reconstructed
    settings: *lecture
    note: &noisy The lecture fits one random draw of 23 samples, and such draws differ widely.
  - claim: The logistic's slope, c2
    source: Lecture 7.4, grading example
    published: "-1.6219"
    result: {table: flood/model, column: draws_mean, where: {parameter: c2}}
    std_error: {table: flood/model, column: draws_mcse, where: {parameter: c2}}
    source_error: {table: flood/model, column: draws_sd, where: {parameter: c2}}
    input: reconstructed
    settings: *lecture
    note: *noisy
  - claim: Grades of the province's real flood years
    source: Lecture 7.4, Table 7.4-6
    published: A grade for each year
    input: stand-in
    missing: Neither the flood records nor the table of their grades is available.
