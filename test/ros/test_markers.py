from visualization_msgs.msg import Marker, MarkerArray

from vl3d_ros.nodes.markers import MarkerBoard, caption_marker
from vl3d_ros.nodes.running import private_node, spin_until
from vl3d_ros.nodes.subscriptions import LATCHED


def test_markers_that_are_yet_to_be_drawn_give_way_to_a_clear():
    with private_node("board") as node:
        board, shown = MarkerBoard(node, "~/markers", "map"), []
        node.create_subscription(MarkerArray, "~/markers", lambda array: shown.append(array.markers[-1].text), LATCHED)
        board.show_soon(lambda: [caption_marker("stale", "", (0, 0, 0))], "map", 0)
        board.clear()
        spin_until(node, lambda: "stale" in shown, 0.4)
        board.show_soon(lambda: [caption_marker("fresh", "", (0, 0, 0))], "map", 0)
        assert spin_until(node, lambda: "fresh" in shown, 10)
        spin_until(node, lambda: shown.count("fresh") > 1, 0.4)
        assert [text for text in shown if text] == ["fresh"]


def test_the_delete_reaches_every_namespace():
    """RViz 2 cannot be installed here. Its marker_common.cpp limits a DELETEALL that has a namespace to that one."""
    with private_node("board") as node:
        board, shown = MarkerBoard(node, "~/markers", "map"), []
        node.create_subscription(MarkerArray, "~/markers", lambda array: shown.append(array.markers), LATCHED)
        board.show([caption_marker("text", "", (0, 0, 0))], "map", 0)
        assert spin_until(node, lambda: shown and len(shown[-1]) == 2, 10)
        assert (shown[-1][0].action, shown[-1][0].ns) == (Marker.DELETEALL, "")
