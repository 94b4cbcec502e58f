study: 2
title: Screening NIR calibration samples by MCCV
description: >-
  The first step of Jiang, Wang and Zhang's study of wheat hardness: 1000 PLS models on random
  parts of the samples show which reference values are wrong. Their spectra are not public, so the
  method runs on real meat spectra and on a simulated set of their shape.
seed: 2016
runs:
  tecator:
    title: Fat in 215 meat samples (Tecator Infratec, real data)
    experiment: screen
    data: bundled:tecator.csv
    response: fat
  simulated:
    title: Seven errors planted in 65 simulated wheats
    experiment: planted_errors
claims:
  - claim: MCCV finds wrong reference values among 65 wheats
    source: Jiang, Wang and Zhang, section 3.1
    published: Wrong values stand out in MEAN and STD
    holds: simulated.errors_stand_out
    result: simulated.found
    input: stand-in
    settings: {simulated.samples: 65, simulated.models: 1000, simulated.train_fraction: 0.8}
    note: >-
      The value is how many planted errors the default rule flagged. The claim holds if that is
      all of them, and it flagged at most 5% of the other samples.
  - claim: Wheats removed by MEAN > 1 or STD > 0.4
    source: Jiang, Wang and Zhang, Figure 2
    published: "7"
    input: stand-in
    missing: The 65 wheat spectra and their hardness values are not public.
