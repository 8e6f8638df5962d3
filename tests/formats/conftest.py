collect_ignore = ["v1"]  # its case files are samples, which the pytest plugin would run
