"""One file per constraint family. Compiled by mypyc."""
