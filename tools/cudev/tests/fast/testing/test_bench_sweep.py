from cudev.bench import sweep
from cudev.bench.compare import Measure, Overall


def case(name, kind, **best):
    made = sweep.Case(f"driver: {name}", "driver", kind, 0.7, 1.15)
    for contender, value in best.items():
        # Ours ran while the machine was half as fast.
        slowness = 2 if contender == "ours" else 1
        made.add(contender, value * slowness, 20 * slowness)
    return made


def test_a_sweep_reports_means_the_worst_and_what_only_one_side_runs():
    cases = [
        case("fast", "numbers", ours=10, peer=80, older=1),
        case("even", "numbers", ours=50, peer=100),
        case("slow", "lists", ours=200, peer=100),
        case("new", "lists", ours=1),
        case("lacking", "lists", peer=1),
    ]
    found = sweep.summarize(cases, "peer")
    assert found.groups == [sweep.Summary("driver", "", 3, 0.5, 2, "driver: slow", 0.7, True)]
    assert [(each.kind, each.mean, each.met) for each in found.kinds] == [("lists", 2, False), ("numbers", 0.25, True)]
    assert (found.only_ours, found.only_peer) == (["driver: new"], ["driver: lacking"])
    assert [row[:5] for row in sweep.tables(found)[1].rows] == [["driver: lists", 1, "2.00", 1.15, "missed"]]


def test_a_group_that_the_peer_cannot_run_is_named():
    alone = sweep.Case("cudla: get_version", "cudla", "numbers", 0.7, 1.15)
    alone.add("ours", 1, 1)
    found = sweep.summarize([case("even", "numbers", ours=1, peer=1), alone], "peer")
    assert "Not compared: no case of cudla runs in both." in sweep.tables(found)


def test_the_overall_mean_is_geometric_and_leaves_out_the_import():
    readings = [("import", "ms", 9.0), ("quick", "ns", 0.125), ("slow", "ns", 2.0)]
    measures = [Measure(name, unit, 1.0, {"ours": ours, "peer": 1.0}) for name, unit, ours in readings]
    assert Overall.of(measures) == Overall(2, 0.5, 2.0, "slow")
