permit (principal, action, resource) when {
  if context.international
  then context.manager_approved && context.tenure_months >= 6
  else context.manager_approved || decimal(context.cost_eur).lessThanOrEqual(decimal("1000.00"))
};
