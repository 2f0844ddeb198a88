import json

from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data


def edit_json(file, change):
    data = json.loads(file.read_text())
    change(data)
    file.write_text(json.dumps(data))


def trials(logdir):
    """(settings, final score) for each event file of the HParams view."""
    found = []
    for file in sorted((logdir / "hparams").rglob("events.*")):
        events = LegacyEventFileLoader(str(file)).Load()
        start, score = (value for event in events for value in event.summary.value)
        info = parse_session_start_info_plugin_data(start.metadata.plugin_data.content)
        settings = {key: getattr(v, v.WhichOneof("kind")) for key, v in info.hparams.items()}
        found.append((settings, score.simple_value))
    return found
