import gzip

import pytest

from harness.domains import read
from solvers.errors import InputError

TOUR = """NAME : four
TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 3.0e+01 0
4 0 40
3 30 40
EOF
"""
SHOP = "54 83 15\n79 3 11\n"
TAILLARD = f"""number of jobs, number of machines, initial seed, upper bound and lower bound :
   3   2   1873654221   170   160
processing times :
{SHOP}"""
COLUMNS = "CUST NO.  XCOORD.  YCOORD.  DEMAND  READY TIME  DUE DATE  SERVICE TIME\n"
SOLOMON = f"""R1

VEHICLE
NUMBER     CAPACITY
  25         200

CUSTOMER
{COLUMNS}
    0   35   35    0     0   230    0
    1   41   49   10   161   171   10
    2   35   17    7    50    60   10
"""
VRPLIB = """TYPE : VRPTW
DIMENSION : 3
VEHICLES : 25
CAPACITY : 200
SERVICE_TIME : 10
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 35 35
2 41 49
3 35 17
DEMAND_SECTION
1 0
2 10
3 7
TIME_WINDOW_SECTION
1 0 230
2 161 171
3 50 60
DEPOT_SECTION
1
-1
"""
FLEETS = [
    "NUMBER 25\nCAPACITY: 200\n",
    "CAPACITY: 200\nNUMBER 25\n",
    "Capacity Vehicles\n200 25\n",
    "Number of vehicles, capacity of the vehicles\n25 200\n",
]
SAVED = [
    str,
    str.lower,
    lambda text: "\ufeffMy instance\n\n" + text.replace("\n", " \r\n\r\n"),
    lambda text: "".join(";".join(line.split()) + ";;\n" for line in text.splitlines()),
    lambda text: "".join(",".join(line.split()) + "\n" for line in text.splitlines()),
]


def explicit(form, weights):
    head = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {form}\n"
    return f"{head}EDGE_WEIGHT_SECTION\n{weights}\nDISPLAY_DATA_SECTION\n1 0 0\n"


@pytest.fixture
def reading(tmp_path):
    def instances(text):
        (tmp_path / "it.txt.gz").write_bytes(gzip.compress(text.encode()))
        return read(tmp_path / "it.txt.gz")

    return instances


@pytest.mark.parametrize(
    "text",
    [
        TOUR,
        explicit("FULL_MATRIX", "0 30 50 40\n30 0 40 50\n50 40 0 30\n40 50 30 0"),
        explicit("UPPER_ROW", "30 50 40 40\n50 30"),
        explicit("UPPER_COL", "30 50 40 40 50 30"),
        explicit("LOWER_DIAG_ROW", "0 30 0 50 40 0 40 50 30 0"),
        explicit("LOWER_DIAG_COL", "0 30 50 40 0 40 50 0 30 0"),
    ],
)
def test_a_tour_is_read_in_each_form(text, reading):
    for saved in SAVED:
        (cities,) = reading(saved(text))
        pairs = (0, 1), (2, 0), (0, 3), (1, 2), (3, 1), (2, 3)
        assert [cities.distance(*pair) for pair in pairs] == [30, 50, 40, 40, 50, 30]


@pytest.mark.parametrize(
    "text",
    [
        SHOP,
        TAILLARD,
        TAILLARD * 2,
        "3 2\n" + SHOP,
        "3 2\n0 54 1 79\n0 83 1 3\n0 15 1 11",
        "3 2\ntimes\n54 79\n83 3\n15 11",
        "M1 M2\n54 79\n83 3\n15 11",
        "Machine 1  Machine 2\n54 79\n83 3\n15 11",
        '"54","83","15"\n"79",3,11',
    ],
)
def test_a_flow_shop_is_read_in_each_form(text, reading):
    for saved in SAVED:
        times = [list(map(list, shop.times)) for shop in reading(saved(text))]
        assert times == [[[54, 79], [83, 3], [15, 11]]] * max(1, text.count("seed"))


@pytest.mark.parametrize(
    "text",
    [SOLOMON, VRPLIB, *(sizes + SOLOMON[SOLOMON.index("CUST NO") :] for sizes in FLEETS)],
)
def test_a_fleet_is_read_in_each_form(text, reading):
    sites = [(35, 35, 0, 0, 230, 0), (41, 49, 10, 161, 171, 10), (35, 17, 7, 50, 60, 10)]
    for saved in SAVED:
        (fleet,) = reading(saved(text))
        assert (fleet.sites, fleet.capacity, fleet.fleet) == (sites, 200, 25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a TSPLIB or Solomon file"),
        (TOUR.replace("3 30 40\n", ""), "line 5: DIMENSION is 4, but .* has 3 rows"),
        (TOUR.replace("3 30", "4 30"), "line 9: the number 4 comes twice"),
        (TOUR.replace("0 40\n3", "0 40,5\n3"), "line 8: '40,5' is not a number: write decimals"),
        (TOUR.replace("0 40\n3", "0 1e99\n3"), "line 8: .*beyond the limit"),
        (TOUR.replace(": TSP", ": ATSP"), "line 2: TYPE is 'ATSP'"),
        (TOUR.replace("EUC_2D", "XRAY1"), "line 4: EDGE_WEIGHT_TYPE is 'XRAY1'"),
        (TOUR.replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "line 10: 'FIXED_EDGES_SECTION'"),
        (TOUR.replace(": 4", ": 999999"), "limit of 100,000"),
        (explicit("UPPER_ROW", "1 2 3"), "has 6 distances, not 3"),
        (explicit("FULL_MATRIX", "0 1 1 1 2 0 1 1 1 1 0 1 1 1 1 0"), "from 1 to 2 is not"),
        (TAILLARD.replace("79 3 11\n", ""), "line 2: .*cut short"),
        (TAILLARD.replace("83", "8x"), "line 4: '8x' is not a number"),
        (SHOP.replace("54", "#DIV/0!"), "line 1: '#DIV/0!' is not a number"),
        ('"54,5","83,5"\n"79,5","30,5"', "line 1: '54,5' is not a number: write decimals"),
        (SHOP.replace("83", "-83"), "line 1: .*from 0 up"),
        ("3 2\n54 79\n83 3\n15 11", "line 1: these may be sizes or times"),
        ("2 2\n0 5 1 7\n1 8 0 3", "line 3: .*no flow shop"),
        ("1 5 5\n2 7 1\n3 9 9\n4 2 8", "numbered"),
        (SOLOMON.replace("    1   41", "    3   41"), "line 11: .*is one missing"),
        (SOLOMON.replace("50    60", " 5     6"), "serve customer 2: it is late"),
        (SOLOMON.replace("200", "8"), "serve customer 1: the load"),
        (SOLOMON.replace("READY TIME  DUE DATE", "DUE DATE  READY TIME"), "line 8: .*order"),
        (VRPLIB.replace("1\n-1", "2\n-1"), "one depot"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(text, message, reading):
    with pytest.raises(InputError, match=f"it.txt.gz: .*{message}"):
        reading(text)


def test_a_heading_of_machines_turns_a_square_table(reading):
    (shop,) = reading("2 2\nM1 M2\n54 79\n83 3")
    assert list(map(list, shop.times)) == [[54, 79], [83, 3]]


def test_the_remains_after_a_table_of_fixed_columns_are_left_out_with_a_message(reading, capsys):
    table = "54 83 15\n 79  3 11\n  6 89 49\n  8 56 28"
    (shop,) = reading(table + "1 24 60 37 89")
    assert shop.times[2] == (15, 11, 49, 28) and "line 4: left out" in capsys.readouterr().err
    with pytest.raises(InputError):
        reading(table + " 24")
