"""The experiments of the two papers, as `evobit reproduce` runs them."""
