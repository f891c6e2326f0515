import mlflow
import pytest

from tests.core.test_logger_keys import result_of

NAMES = [
    "person",
    "bat_(animal)",
    "bat_[animal]",
    "tv",
    "tv/monitor",
    "..",
    "/",
    "猫, 犬",
    "x" * 400,
]


def through_mlflow(uri, values, folder):
    client = mlflow.MlflowClient(uri)
    experiment = client.create_experiment("validation", (folder / "artifacts").as_uri())
    run = client.create_run(experiment).info.run_id
    for key, value in values.items():
        client.log_metric(run, key, value)
    return client.get_run(run).data.metrics


def test_mlflows_database_takes_every_key(tmp_path):
    values = result_of(NAMES).flatten("val/", per_class=True)
    assert len(values) == 1 + len(NAMES)
    assert through_mlflow(f"sqlite:///{tmp_path}/runs.db", values, tmp_path) == values


def test_mlflows_file_store_takes_every_key_with_another_separator(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    values = result_of(NAMES).flatten("val/", per_class=True, separator="_")
    assert through_mlflow((tmp_path / "runs").as_uri(), values, tmp_path) == values


def test_tensorboard_keeps_every_key(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from torch.utils.tensorboard import SummaryWriter

    values = result_of(NAMES).flatten("val/", per_class=True)
    with SummaryWriter(tmp_path) as writer:
        for key, value in values.items():
            writer.add_scalar(key, value)
    events = EventAccumulator(str(tmp_path)).Reload()
    read = {tag: events.Scalars(tag)[0].value for tag in events.Tags()["scalars"]}
    assert read == pytest.approx(values)
