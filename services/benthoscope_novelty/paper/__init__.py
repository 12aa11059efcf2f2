"""Stage I as published (Zurowietz et al. 2018)."""
