"""Step 4: each row's fitted value, residual and leverage, fed to the totals that were asked for."""
