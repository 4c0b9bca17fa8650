"""`predict --solve`. `solver` states an `inversion`; `line`, `curve` or `calendar` answers it."""
