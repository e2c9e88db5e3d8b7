import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import recordings
from box_world import CRATE, MOUNT, cast
from recordings import START, recording, write_ros2

from vl3d_ros import InputError
from vl3d_ros.replay.choices import Choices, choose_setup
from vl3d_ros.replay.playback import Playback, recorded_cases
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.bags.reader import Bag
from vl3d_ros.sensors.transforms import SECOND, from_matrix

RECORDS = list(recording())
FORMS = {
    "mcap": write_ros2,
    "sqlite": partial(write_ros2, storage="SQLITE3"),
    "sqlite, each file compressed": partial(write_ros2, storage="SQLITE3", compression="FILE"),
    "sqlite, each message compressed": partial(write_ros2, storage="SQLITE3", compression="MESSAGE"),
    "mcap, chunks compressed": partial(write_ros2, compression="STORAGE"),
    "bare mcap": recordings.write_bare_mcap,
    "bare mcap, no chunks": partial(recordings.write_bare_mcap, chunked=False),
    "bare mcap, ros 1": partial(recordings.write_bare_mcap, ros1=True),
    "bare sqlite": recordings.write_humble_sqlite,
    "ros 1": recordings.write_ros1,
    "ros 1, lz4": partial(recordings.write_ros1, compression="LZ4"),
    "ros 1, bz2": partial(recordings.write_ros1, compression="BZ2"),
    "split": recordings.write_split,
}


def play(path, **choices):
    with Bag(path) as bag:
        playback = Playback(bag, choose_setup(bag, Choices(**choices)))
        playback.advance(None)
    return playback


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_ros2(tmp_path_factory.mktemp("bags") / "plain", RECORDS)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_very_same_scene(tmp_path, plain, form):
    playback = play(FORMS[form](tmp_path / "bag", RECORDS).rename(tmp_path / "a #1?"))
    assert playback.ingest.stats["/points"].fused == 10 and playback.notes() == []
    assert playback.bag.duration == pytest.approx(1.8, abs=0.001)
    cloud = playback.ingest.cloud()
    np.testing.assert_array_equal(cloud.xyz, play(plain).ingest.cloud().xyz)
    assert (cloud.rgb[CRATE.contains(cloud.xyz, 0.02), 0] == 200).sum() > 300


@pytest.mark.parametrize("form", [form for form in FORMS if form != "split"])
def test_a_bag_cut_off_by_power_loss_is_read_up_to_the_damage(tmp_path, form):
    static = RECORDS[-1][0], START, RECORDS[-1][2]
    file = path = FORMS[form](tmp_path / "bag", [static, *RECORDS[:-1]])
    if path.is_dir():
        (path / "metadata.yaml").unlink()
        (file,) = path.iterdir()
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    playback = play(path)
    assert 3 <= playback.ingest.stats["/points"].fused < 10
    assert "the bag is partial" in playback.notes()[0]


def test_a_missing_split_is_reported(tmp_path):
    path = write_ros2(tmp_path / "bag", RECORDS)
    (path / "metadata.yaml").write_text("rosbag2_bagfile_information: {relative_file_paths: [bag.mcap, bag_1.mcap]}")
    assert play(path).bag.damage == {"bag_1.mcap": "it is missing"}


def test_damage_anywhere_never_ends_in_a_traceback(tmp_path):
    rng, records = np.random.default_rng(0), [RECORDS[-1], *RECORDS[:4]]
    for form in ("bare mcap", "bare mcap, no chunks", "bare sqlite", "ros 1"):
        path = FORMS[form](tmp_path / form, records)
        whole, outcomes = path.read_bytes(), []
        for place in [*rng.integers(20, 9000, 6), *rng.integers(len(whole) - 2000, len(whole), 4), len(whole) // 2]:
            path.write_bytes(whole[:place] + rng.bytes(40) + whole[place + 40 :])
            try:
                outcomes.append(play(path).ingest.stats["/points"].fused)
            except InputError:
                outcomes.append(0)
        assert max(outcomes) > 0


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"hello", "not an MCAP")])
def test_what_is_no_bag_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.mcap").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Bag(tmp_path / "a.mcap")


def test_two_clouds_need_a_choice(tmp_path):
    twins = [("/rear", time, message) for topic, time, message in RECORDS if topic == "/points"]
    path = write_ros2(tmp_path / "bag", sorted(RECORDS + twins, key=lambda record: record[1]))
    with pytest.raises(InputError, match="/points, /rear with --topic"):
        play(path)
    assert [stats.fused for stats in play(path, topics=["rear", "/points"]).ingest.stats.values()] == [10, 10]


def test_a_missing_static_transform_can_come_from_a_file(tmp_path):
    path = write_ros2(tmp_path / "bag", RECORDS[:-1])
    with pytest.raises(InputError, match="no transform connects 'sensor' to 'map'"):
        play(path).require_scene()
    translation, rotation = from_matrix(MOUNT)
    (tmp_path / "tf.yaml").write_text(
        f"- {{parent: base_link, child: sensor, translation: {translation}, rotation: {rotation}}}"
    )
    assert play(path, transforms=tmp_path / "tf.yaml").ingest.stats["/points"].fused == 10


def test_the_nodes_parameter_file_and_settings_apply(tmp_path, plain):
    params = tmp_path / "robot.yaml"
    params.write_text("/**/scene_node: {ros__parameters: {voxel_size: 0.1, sensors: [a], a.topic: /points}}")
    ingest = play(plain, params=params, settings=["max_rate=1", "max_range=2.5"]).ingest
    assert (ingest.config.voxel_size, ingest.stats["/points"].fused) == (0.1, 2) and ingest.cloud().xyz.max() < 2.5
    with pytest.raises(InputError, match="no Image on /camera/camera"):
        play(plain, params=Path(__file__).parents[1] / "config" / "sensors" / "realsense.yaml")
    with pytest.raises(InputError, match="KEY=VALUE"):
        play(plain, settings=["voxel=1"])


def test_without_tf_up_is_left_to_the_cloud(tmp_path):
    playback = play(write_ros2(tmp_path / "bag", [record for record in RECORDS if record[0] == "/points"]))
    assert (playback.ingest.config.world_frame, playback.known_up()) == ("sensor", None)


def test_recorded_requests_are_cases(tmp_path):
    said = [("/vl3d/query", "the crate"), ("/vl3d/query", " "), ("/vl3d/question", "Is it red?"), ("/chatter", "hi")]
    records = [(topic, START + 2 * SECOND, messages.make("std_msgs/String", text)) for topic, text in said]
    with Bag(write_ros2(tmp_path / "bag", RECORDS + records)) as bag:
        cases = [(case.kind, case.text, case.time) for case in recorded_cases(bag)]
    assert cases == [("ground", "the crate", 2), ("ask", "Is it red?", 2)]


def test_a_bag_is_streamed(tmp_path):
    def peak(frames):
        view = messages.cloud_message(cast(MOUNT, []), 0, "map")
        stamps = [START + number * SECOND // 5 for number in range(frames)]
        records = (("/points", stamp, replace(view, header=messages.header(stamp, "map"))) for stamp in stamps)
        path = write_ros2(tmp_path / str(frames), records)
        tracemalloc.start()
        play(path)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) < 1.2 * peak(20)


@pytest.mark.parametrize(
    ("name", "frames", "coloured"),
    [("perception_tutorial.bag", 1, True), ("ouster_ros1.mcap", 2, False)],
)
def test_real_bags(samples, name, frames, coloured):
    playback = play(samples / name, settings=["max_rate=0"])
    (stats,), cloud = playback.ingest.stats.values(), playback.ingest.cloud()
    assert (stats.fused, cloud.rgb is not None) == (frames, coloured) and len(cloud) > 1000
