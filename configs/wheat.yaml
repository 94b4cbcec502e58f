study: 7
title: Wheat hardness by CARS and PLS
description: >-
  Jiang, Wang and Zhang select NIR wavelengths by CARS to predict the hardness of 65 wheats. Their
  data are not public, so their settings run on a simulated set of the same shape, and simlab's
  default pipeline runs on real spectra.
seed: 2016
figures:
  rename: {Raw spectrum: Absorbance}
runs:
  paper:
    title: The paper's settings on 65 simulated wheats
    experiment: wheat_paper
  optimism:
    title: How optimistic CARS's own RMSECV is
    experiment: cars_optimism
  tecator:
    title: Fat in 215 meat samples (Tecator Infratec, real data)
    experiment: pls
    data: bundled:tecator.csv
    response: fat
  perten:
    title: Protein in 150 wheats (Perten DA7200, real data)
    experiment: pls
    data: supplied:spectra/as_saved/Wheat_sensAIfood_Perten.csv
    needs: Download it from https://doi.org/10.5281/zenodo.15838136 (M. Lagerholm, CC BY 4.0).
    response: protein
claims:
  - claim: Variables that the schedule keeps at run 20
    source: Jiang, Wang and Zhang, section 4.2
    published: "110"
    result: paper.scheduled_at_run_20
    input: original
    settings: {paper.points: 1401, paper.cars_runs: 50}
    note: The schedule depends only on the 1401 variables and the 50 runs, not on the spectra.
  - claim: RMSECV over CARS's runs
    source: Jiang, Wang and Zhang, Figure 3
    published: Falls as variables go
    holds: optimism.rmsecv_falls
    result: optimism.rmsecv_to_full
    input: stand-in
    settings: &design {optimism.samples: 46, optimism.points: 1401, optimism.cars_runs: 50, optimism.folds: 10}
    note: The value is CARS's least RMSECV over the full spectrum's. The claim holds if that is 0.9 or less.
  - claim: CARS-PLS on new samples
    source: Jiang, Wang and Zhang, section 4.2
    published: Beats the full spectrum
    holds: optimism.beats_full
    result: optimism.true_to_full
    input: stand-in
    settings: *design
    note: The value is CARS's error on new samples over the full spectrum's. The claim holds if that is below 1.
  - claim: CARS's RMSECV measures the model's prediction error
    source: Jiang, Wang and Zhang, section 4.1
    published: RMSECV gives the model's error
    holds: optimism.rmsecv_holds
    result: optimism.ratio
    std_error: optimism.ratio_mcse
    input: stand-in
    settings: *design
    note: >-
      The value is RMSECV over the error on new samples. The claim holds if that is 0.9 or more.
      The samples that choose the variables also score them.
  - claim: Run with the least RMSECV
    source: Jiang, Wang and Zhang, Figure 3
    published: "20"
    input: stand-in
    missing: &private The 65 wheat spectra and their hardness values are not public.
  - claim: Least RMSECV of CARS
    source: Jiang, Wang and Zhang, Figure 3
    published: "0.1585"
    input: stand-in
    missing: *private
  - claim: Test RMSEP of CARS-PLS
    source: Jiang, Wang and Zhang, section 4.2
    published: "0.5436"
    input: stand-in
    missing: *private
  - claim: Test R of CARS-PLS
    source: Jiang, Wang and Zhang, section 4.2
    published: "0.8843"
    input: stand-in
    missing: *private
  - claim: Test RMSEP of full-spectrum PLS
    source: Jiang, Wang and Zhang, section 4.2
    published: "0.5749"
    input: stand-in
    missing: *private
  - claim: Test R of full-spectrum PLS
    source: Jiang, Wang and Zhang, section 4.2
    published: "0.8631"
    input: stand-in
    missing: *private
  - claim: Calibration error of CARS-PLS
    source: Jiang, Wang and Zhang, section 5
    published: "0.5708"
    input: stand-in
    missing: *private
  - claim: Calibration R of CARS-PLS
    source: Jiang, Wang and Zhang, section 5
    published: "0.9317"
    input: stand-in
    missing: *private
