rate(gold, 10). rate(basic, 0).
