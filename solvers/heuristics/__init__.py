"""Variable orders, value orders and the policies that choose among them. Compiled by mypyc."""
