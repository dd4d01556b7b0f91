# shellcheck shell=bash
# The programs that CI tests against. They listen on loopback only.

tools=$PWD/target/ci-tools
export PATH=$tools/venv/bin:$tools/node/bin:$PATH:$tools/conda/bin

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# PostgreSQL refuses to run as root.
as_postgres() {
  if ((EUID == 0)); then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

install_tools() {
  local packages=(ca-certificates chromium curl openssl pgbouncer postgresql procps shellcheck systemd)
  if ! dpkg -s "${packages[@]}" &>/dev/null; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
  fi
  python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install -q -r .ci/e2e/requirements.txt
  [[ -d $tools/conda ]] || micromamba create -q -y -p "$tools/conda" -c conda-forge mailpit cargo-deny cargo-machete
  [[ -d $tools/node ]] || micromamba create -q -y -p "$tools/node" -c conda-forge 'nodejs=24'
  [[ ! -e .ci/e2e/package.json ]] || npm install --prefix .ci/e2e --no-audit --no-fund
}

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

start_postgres() {
  postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  postgres_dir=$(as_postgres mktemp -d -p /tmp)
  postgres_port=$(free_port)
  as_postgres "$postgres_bin/initdb" --no-sync -A trust -U postgres -E UTF8 --locale C.UTF-8 -D "$postgres_dir" >/dev/null
  trap stop_services EXIT
  as_postgres "$postgres_bin/pg_ctl" -D "$postgres_dir" -l "$postgres_dir/log" -w start \
    -o "-p $postgres_port -k $postgres_dir -c listen_addresses=127.0.0.1 -c max_connections=400 -c fsync=off"
  export IWANT_TEST_POSTGRES_URL=postgres://postgres@127.0.0.1:$postgres_port/postgres
}

# Few sessions, handed round, so that whatever outlives a transaction is soon in the wrong one.
start_pgbouncer() {
  local port
  port=$(free_port)
  cat >"$postgres_dir/pgbouncer.ini" <<SETTINGS
[databases]
* = host=127.0.0.1 port=$postgres_port user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
max_client_conn = 400
server_round_robin = 1
server_idle_timeout = 5
logfile = $postgres_dir/pgbouncer.log
pidfile = $postgres_dir/pgbouncer.pid
SETTINGS
  as_postgres /usr/sbin/pgbouncer -d -q "$postgres_dir/pgbouncer.ini"
  export IWANT_TEST_PGBOUNCER_URL=postgres://postgres@127.0.0.1:$port/postgres
}

# It runs as nobody, who may not be able to read the checkout.
start_opensearch() {
  local port
  port=$(free_port)
  opensearch_dir=$(mktemp -d -p /tmp)
  chmod 755 "$opensearch_dir"
  export IWANT_TEST_OPENSEARCH_PREFIX=$opensearch_dir/prefix
  export IWANT_TEST_OPENSEARCH_URL=http://127.0.0.1:$port OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m"
  micromamba create -q -y -p "$IWANT_TEST_OPENSEARCH_PREFIX" -c conda-forge opensearch
  crates/iwant-bench/peers.sh opensearch "$IWANT_TEST_OPENSEARCH_PREFIX" "$opensearch_dir/node" \
    "$port" &>"$opensearch_dir/log" &
  opensearch_pid=$!
  curl -fs -o /dev/null --noproxy '*' --retry 180 --retry-delay 1 --retry-all-errors \
    "$IWANT_TEST_OPENSEARCH_URL/_cluster/health" || ! cat "$opensearch_dir/log"
}

stop_opensearch() {
  [[ -z ${opensearch_pid:-} ]] || kill -9 "$opensearch_pid" || true
  opensearch_pid=
}

stop_services() {
  [[ ! -e $postgres_dir/pgbouncer.pid ]] || kill -9 "$(<"$postgres_dir/pgbouncer.pid")" || true
  as_postgres "$postgres_bin/pg_ctl" -D "$postgres_dir" -m immediate stop || true
  stop_opensearch
  rm -rf "$postgres_dir" ${opensearch_dir:+"$opensearch_dir"}
}
