"""Proves where bounds that creep round a cycle would end. Interpreted: it runs seldom, and needs
integers that cannot overflow."""
