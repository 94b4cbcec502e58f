study: 8
title: Multidimensional scaling
description: >-
  The worked examples of chapter 10 of Xiamen University's Applied Multivariate Statistical
  Analysis: classical scaling of ten US cities and six school subjects, and SPSS's ALSCAL on the
  cities and on Asian countries. A simulation then tests the chapter's weighted model, INDSCAL.
seed: 2016
runs:
  cities:
    title: Ten US cities from flying miles, classical
    experiment: mds
    data: bundled:us_cities.csv
    method: classical
    level: ratio
    jackknife: false
    # The table keeps the chapter's signs. The map is drawn with north up and east to the right.
    figures: {edit: {map: {xlim: [1750, -1450], ylim: [950, -950]}}}
  cities_alscal:
    title: The same cities by ALSCAL
    experiment: mds
    data: bundled:us_cities.csv
    method: alscal
    level: interval
    flip: [1, 2]
    jackknife: false
  subjects:
    title: Six school subjects from their correlations, classical
    experiment: mds
    data: bundled:school_subjects.csv
    values: correlations
    method: classical
    level: ratio
    jackknife: false
    together:
      mathematics: Arithmetic, Algebra, Geometry
      languages: English, Gaelic
      history: History
  world95:
    title: Asian countries and regions on seven variables, by ALSCAL
    experiment: mds
    data: supplied:mds/world95_asia.csv
    needs: &world95 >-
      The 17 rows with region 3 of World95.sav, a sample file of SPSS, with the columns country,
      urban, lifeexpf, lifeexpm, gdp_cap, death_rt, birth_rt and literacy.
    standardise: z-scores
    method: alscal
    level: interval
    elbow: 0
    jackknife: false
    together:
      developed: Hong Kong, Japan, Singapore
  world95_china:
    title: China's neighbours on the same map
    experiment: mds
    data: supplied:mds/world95_asia.csv
    needs: *world95
    standardise: z-scores
    method: alscal
    level: interval
    elbow: 0
    jackknife: false
    together:
      china: China, Thailand, Philippines
    figures: {show: [map]}
  recovery:
    title: Recovery of known INDSCAL weights
    experiment: indscal_recovery
claims:
  - claim: Cities, ALSCAL S-stress
    source: Chapter 10, Table 10.11
    published: "0.00291"
    result: cities_alscal.sstress
    input: reconstructed
    note: &alscal >-
      The data are the chapter's, but it does not give SPSS's steps. Ours were chosen among eight
      variants by their agreement with these six figures.
  - claim: Cities, ALSCAL stress-1
    source: Chapter 10, Table 10.11
    published: "0.00272"
    result: cities_alscal.stress1
    input: reconstructed
    note: *alscal
  - claim: Cities, ALSCAL RSQ
    source: Chapter 10, Table 10.11
    published: "0.99996"
    result: cities_alscal.rsq
    input: reconstructed
    note: *alscal
  - claim: World95, ALSCAL S-stress
    source: Chapter 10, Table 10.8
    published: "0.02289"
    result: world95.sstress
    input: reconstructed
    note: *alscal
  - claim: World95, ALSCAL stress-1
    source: Chapter 10, Table 10.8
    published: "0.03880"
    result: world95.stress1
    input: reconstructed
    note: *alscal
  - claim: World95, ALSCAL RSQ
    source: Chapter 10, Table 10.8
    published: "0.99485"
    result: world95.rsq
    input: reconstructed
    note: *alscal
  - claim: World95, the developed economies
    source: Chapter 10, Figure 10.7
    published: Hong Kong, Japan and Singapore lie together
    holds: world95.developed_apart
    input: stand-in
    note: &apart The test is ours. Each must be nearer to the others named than to any other object.
  - claim: World95, China's neighbours
    source: Chapter 10, Figure 10.7
    published: China, Thailand and the Philippines are fairly close
    holds: world95_china.china_close
    input: stand-in
    note: The test is ours. Every two of them must be nearer than the map's median pair.
  - claim: School subjects, mathematics
    source: Chapter 10, Figure 10.2
    published: Arithmetic, algebra and geometry lie together
    holds: subjects.mathematics_apart
    input: stand-in
    note: *apart
  - claim: School subjects, languages
    source: Chapter 10, Figure 10.2
    published: English and Gaelic lie together
    holds: subjects.languages_apart
    input: stand-in
    note: *apart
  - claim: School subjects, history
    source: Chapter 10, Figure 10.2
    published: History lies apart
    holds: subjects.history_apart
    input: stand-in
    note: The test is ours. No other subject may be so far from its nearest neighbour.
  - claim: School subjects, geometry of the distances
    source: Chapter 10, after Table 10.5
    published: The distances are not Euclidean
    holds: subjects.non_euclidean
    result: {table: subjects/eigenvalues, column: eigenvalue, where: {dimension: 6}}
    input: original
    note: >-
      No eigenvalue is negative. Distances made from a valid correlation matrix are always
      Euclidean. The figure is the smallest eigenvalue.
  - claim: Cities, geometry of the distances
    source: Chapter 10, after Table 10.2
    published: Some eigenvalues are negative
    holds: cities.non_euclidean
    result: {table: cities/eigenvalues, column: eigenvalue, where: {dimension: 10}}
    input: original
    note: The figure is the smallest eigenvalue.
  - claim: Cities, the large eigenvalues
    source: Chapter 10, after Table 10.2
    published: "2"
    result: cities.eigenvalues_above_mean
    input: stand-in
    note: The chapter does not say what is large. We count those above the mean.
  - file: mds_city_coordinates.csv
    source: Chapter 10, the table of the cities' coordinates
    table: cities/coordinates
    input: original
