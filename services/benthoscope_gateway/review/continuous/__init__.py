"""A review in one queue, beside which detectors train and search by themselves."""
