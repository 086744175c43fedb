"""The stepwise search for edges on the pseudo-likelihood.

1. Evidence: each end of a pair is regressed on its neighbours with and without the other, and the
   two signed roots of the likelihood ratios make one χ² statistic.
2. Threshold: it must pay for the odds against one more edge, never below 4 to 1; for the coupling's
   value; and for odds of 40 to 1 if the columns show under half the covariance that the coupling
   alone would give, as few true edges do and data that no Ising model fits often do.
3. Search: one matrix product a round scores every pair roughly, and close calls get the exact test.
   There are about as many rounds as a node has neighbours.
4. Missing covariates and the network are refitted in turn, three times.

A regression on d neighbours costs d² min(m, 2ᵈ) for each Newton step. Memory is one more byte a
cell (two with gaps), 128 MB of residuals, and about 30 n² bytes.
"""
