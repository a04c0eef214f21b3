"""Terms and factors in the forms that floating point evaluates quickly, and without losing their digits."""
