"""What a script declares and observes: variables, expressions, laws and factors."""
