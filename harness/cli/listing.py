"""`arena list`"""


def command() -> None:
    """List the heuristics, policies, profiles, options and peers."""
    from harness.experiment.catalogue import catalogue

    for section, entries in catalogue().items():
        width = max(map(len, entries), default=0)
        print(f"{section.capitalize()}:")
        for name, description in entries.items():
            print(f"  {name:{width}}  {description}")
        print()
    print("An entrant is a heuristic (cacd), one with a value order (cacd+max), a policy over")
    print("them (ucb1(activity,cacd)), your own class (mine.py:Name), a peer, or `default`.")
