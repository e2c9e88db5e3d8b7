from visualization_msgs.msg import MarkerArray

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
