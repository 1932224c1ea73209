"""A job that costs nothing, in an ordinary Hydra application that logs to MLflow."""

import json
import time
from pathlib import Path

import hydra
import mlflow
from hydra.core.hydra_config import HydraConfig


@hydra.main(version_base="1.3")
def main(config):
    folder = Path(HydraConfig.get().runtime.output_dir)
    metrics = {"test_loss": config.seed}
    (folder / "metrics.json").write_text(json.dumps(metrics))
    with mlflow.start_run():
        mlflow.log_params(dict(config))
        mlflow.log_metrics(metrics)
        mlflow.log_artifacts(str(folder))
    print("clocks", time.perf_counter(), time.process_time())


if __name__ == "__main__":
    main()
