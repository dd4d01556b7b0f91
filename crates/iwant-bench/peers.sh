#!/usr/bin/env bash
# Runs a peer in the foreground, on loopback, from a prefix that was made with
#   micromamba create -p PREFIX -c conda-forge meilisearch opensearch
set -euo pipefail
if (($# < 4)); then
  echo "usage: $0 meilisearch|opensearch PREFIX DATA_FOLDER PORT [OPENSEARCH_SETTING...]" >&2
  exit 2
fi
mkdir -p "$3"
peer=$1 prefix=$(realpath "$2") data=$(realpath "$3") port=$4
cd "$data"

if [[ $peer == meilisearch ]]; then
  exec "$prefix/bin/meilisearch" --no-analytics --log-level WARN --http-addr "127.0.0.1:$port"
fi

home=$prefix/libexec/opensearch
mkdir -p "$home/plugins" tmp
[[ -d config ]] || cp -r "$home/config" config
sed -i '/logs\//d' config/jvm.options
cat >config/opensearch.yml <<SETTINGS
network.host: 127.0.0.1
http.port: $port
transport.port: 0
discovery.type: single-node
cluster.routing.allocation.disk.threshold_enabled: false
path.data: $data/data
path.logs: $data/logs
$(printf '%s\n' "${@:5}")
SETTINGS
export OPENSEARCH_PATH_CONF=$data/config OPENSEARCH_JAVA_HOME=$prefix/lib/jvm OPENSEARCH_TMPDIR=$data/tmp
export OPENSEARCH_JAVA_OPTS=${OPENSEARCH_JAVA_OPTS:--Xms2g -Xmx2g}
# OpenSearch refuses to run as root.
if ((EUID == 0)); then
  chown -R nobody "$data"
  exec setpriv --reuid nobody --regid nogroup --clear-groups "$home/bin/opensearch"
fi
exec "$home/bin/opensearch"
