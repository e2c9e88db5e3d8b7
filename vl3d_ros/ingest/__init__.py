"""Messages to a scene, by message time. The scene node and bag replay both run this, so they build the same scene.

Times are integer nanoseconds. `now` is the node's clock, or the time at which a bag recorded the message.
"""

from vl3d_ros.ingest.corrections import Correction
from vl3d_ros.ingest.pipeline import Ingest
from vl3d_ros.sensors.settings import IngestConfig, Sensor
from vl3d_ros.sensors.stream import SensorStats

__all__ = ["Correction", "Ingest", "IngestConfig", "Sensor", "SensorStats"]
