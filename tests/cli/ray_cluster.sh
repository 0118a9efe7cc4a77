#!/usr/bin/env bash
# Sweeps on two Ray nodes that log to an MLflow server, and writes the leaderboard to ray.csv.
# Ray listens on every address, so this runs only where loopback is the one there is.
set -euo pipefail
[ "$(ip -o link | wc -l)" = 1 ] || { echo "Not in a network namespace of its own."; exit 1; }
ip link set lo up
export RAY_USAGE_STATS_ENABLED=0 MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=
export MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false NO_PROXY='*' no_proxy='*'
RAY_AUTH_TOKEN=$(python -c "import secrets; print(secrets.token_hex())")
export RAY_AUTH_TOKEN
uri=http://127.0.0.1:5000

mlflow server --backend-store-uri sqlite:///server.db --host 127.0.0.1 --workers 1 &>server.log &
node=(--num-cpus 1 --object-store-memory 100000000 --disable-usage-stats)
ray start "${node[@]}" --node-ip-address 127.0.0.2 --head --include-dashboard false
ray start "${node[@]}" --node-ip-address 127.0.0.3 --address 127.0.0.2:6379
until (: </dev/tcp/127.0.0.1/5000) 2>/dev/null; do sleep 0.2; done

dtexp "$@" tracking.uri=$uri hydra/launcher=ray hydra.launcher.ray.init.address=127.0.0.2:6379
dtexp compare --format csv tracking.uri=$uri >ray.csv
