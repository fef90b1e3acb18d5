"""Turn a SocioPatterns contact file into a GraphML file with communities. Needs the pandas extra.

    python examples/contacts_to_graphml.py primaryschool.csv.gz school.graphml -K 10

Each line of the file, which may be compressed, is `t i j` or `t i j Ci Cj`, separated by spaces or
tabs: a time in seconds, two people, and their known groups. Only with tabs may these hold spaces.
There is no header.
"""

import argparse
from functools import partial

import networkx as nx
import pandas as pd

import nx_dynsbm
from nx_dynsbm.metrics import adjusted_rand_index

LAYOUT = "Each line must be `t i j` or `t i j Ci Cj`, with spaces or tabs and t in whole seconds."


def read_contacts(path: str) -> pd.DataFrame:
    """Read the file. Ids stay text, so that 007 and 7 are two people."""
    read = partial(pd.read_csv, path, header=None, dtype=str, keep_default_na=False)
    tabbed = read(sep="\t", nrows=1).shape[1] in (3, 5)
    contacts = read(sep="\t" if tabbed else r"\s+").apply(lambda column: column.str.strip())
    contacts = contacts[(contacts != "").any(axis=1)]
    if contacts.shape[1] not in (3, 5):
        raise ValueError(f"The first line has {contacts.shape[1]} field(s).")
    seconds = pd.to_numeric(contacts[0], errors="coerce")
    wrong = contacts[(seconds % 1 != 0) | (contacts == "").any(axis=1)]
    if len(wrong):
        raise ValueError(f"Row {wrong.index[0] + 1} is {' '.join(wrong.iloc[0])!r}.")
    contacts[0] = seconds.astype(int)
    return contacts


def known_groups(contacts: pd.DataFrame) -> dict[str, str]:
    """Return each person's group, if the file has those columns."""
    if contacts.shape[1] == 3:
        return {}
    return dict(zip([*contacts[1], *contacts[2]], [*contacts[3], *contacts[4]], strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("contacts", help="the contact file")
    parser.add_argument("output", help="the GraphML file to write")
    parser.add_argument("-K", type=int, help="the number of communities (default: inferred)")
    parser.add_argument(
        "--every", type=int, default=3600, help="seconds a snapshot (default: 3600)"
    )
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    try:
        contacts = read_contacts(args.contacts)
    except (OSError, ValueError) as error:
        parser.exit(1, f"Cannot read {args.contacts}: {str(error).strip()}\n{LAYOUT}\n")
    stack = nx_dynsbm.LayerStack.from_edgelist(
        contacts, time=0, source=1, target=2, every=args.every
    )
    communities = nx_dynsbm.dynamic_sbm_communities(stack, args.K, seed=args.seed)
    print(stack, communities, sep="\n")

    if groups := known_groups(contacts):
        nx.set_node_attributes(communities.graph, groups, "known_group")
        print(f"ARI against the known groups: {adjusted_rand_index(communities, groups):.3f}")
    nx.write_graphml(communities.graph, args.output)
    print(f"Wrote {args.output}")


if __name__ == "__main__":
    main()
