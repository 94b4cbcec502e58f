title: A stored study
seed: 5
runs:
  cities:
    experiment: mds
    sheet: null
    encoding: null
    delimiter: null
    decimal: auto
    header_row: null
    skip_lines: []
    missing_marks: []
    text_columns: []
    samples_in: auto
    join: null
    join_sheet: null
    data: bundled:us_cities.csv
    id: null
    layout: auto
    pair: []
    value_column: null
    subject: null
    weight_column: null
    variables: []
    exclude: []
    group: null
    method: auto
    level: ratio
    ties: null
    dims: 2
    values: auto
    maximum: null
    symmetrise: false
    weights: null
    also: []
    metric: null
    standardise: null
    incomplete: drop
    correction: none
    starts: null
    iterations: null
    elbow: null
    jackknife: null
    align: null
    flip: []
    together: {}
  absent:
    needs: It does not exist.
    experiment: mds
    data: supplied:absent.csv
claims:
- claim: The stress
  source: An example
  published: '0.0020'
  result: cities.stress1
  input: original
- claim: A skipped run's stress
  source: An example
  published: '0.10'
  result: absent.stress1
  input: original
