title: Three analyses of a trial with a baseline score
label: Simulated data
experiment: compare
seed: 1

# FILE:NAME, from this config's folder. Running the config runs that code.
generate: trial.py:generate
methods:
  ANCOVA: trial.py:ancova
  Change: trial.py:change
  Final score: trial.py:final_score

# Every value of the grid is crossed with every scenario.
grid:
  n: [20, 50, 200]
scenarios:
  - {name: randomised, selection: 0}
  - {name: selected, selection: 0.3}
fixed: {effect: 0.5}

# A number, or the name of an argument.
truth: effect
reference: ANCOVA

# Or add replicates to each cell until a precision: {mcse: 0.005, measures: [coverage]}
replicates: 1000

# table: [bias, coverage]     # the measures of the paper's table
# solve: {axis: n, between: [10, 500], measure: rejection, target: 0.8}
