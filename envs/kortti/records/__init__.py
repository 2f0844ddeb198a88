"""Game records: taking them from an env, saving and loading them as JSON, and showing them."""

from kortti.engine.step import Step
from kortti.records.capture import record_of, restore_env
from kortti.records.decisions import decisions_of
from kortti.records.gif import record_gif, sample_gif
from kortti.records.reading import load_record, record_from_json
from kortti.records.record import VERSION, Deal, GameRecord
from kortti.records.steps import steps_of
from kortti.records.writing import record_to_json, save_record

__all__ = [
    "VERSION",
    "Deal",
    "GameRecord",
    "Step",
    "decisions_of",
    "load_record",
    "record_from_json",
    "record_gif",
    "record_of",
    "record_to_json",
    "restore_env",
    "sample_gif",
    "save_record",
    "steps_of",
]
