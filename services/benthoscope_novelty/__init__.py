"""Stage I: learn what the seabed looks like, and propose what does not.

The idea is MAIA's (Zurowietz et al. 2018). docs/method.md says where this departs from it.
"""
