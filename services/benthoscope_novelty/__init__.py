"""Stage I: learn what the seabed looks like, and propose what does not.

The idea is MAIA's (Zurowietz et al. 2018). The folder `paper` follows it as published, and
`default` departs from it to be faster and to find more.
"""
