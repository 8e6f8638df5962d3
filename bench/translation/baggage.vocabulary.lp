%@ output total: money(USD) "What the passenger pays for the ticket and all bags together, in dollars."
