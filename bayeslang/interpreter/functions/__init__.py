"""The built-in functions. `builtins` lists them."""
