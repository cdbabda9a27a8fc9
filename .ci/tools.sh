# PostgreSQL, Chromium and Compose for .ci/run and the fault tests.

postgres_folder=

# Prints the bin folder of a conda-forge package, which is installed on first use.
conda_bin() {
  local prefix=$PWD/.cache/$1
  [[ -d $prefix/bin ]] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1" >&2
  echo "$prefix/bin"
}

compose() {
  if docker compose version &>/dev/null; then
    docker compose "$@"
  else
    "$(conda_bin docker-compose)/docker-compose" "$@"
  fi
}

debian_postgres_bin() {
  local initdb
  initdb=$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -1) && dirname "$initdb"
}

find_or_install_postgres() {
  debian_postgres_bin && return
  if ((EUID == 0)) && command -v apt-get >/dev/null; then
    apt-get update -qq >&2
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql >&2
    debian_postgres_bin
  else
    conda_bin postgresql
  fi
}

find_or_install_chromium() {
  command -v chromium || command -v chromium-browser || command -v google-chrome && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
}

# PostgreSQL refuses to run as root.
unprivileged() {
  if ((EUID == 0)); then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

# Starts a throwaway server on a free loopback port, and sets postgres_url.
start_postgres() {
  postgres_bin=$(find_or_install_postgres)
  postgres_folder=$(mktemp -d /tmp/weir-postgres.XXXXXX)
  if ((EUID == 0)); then chown nobody "$postgres_folder"; fi
  local port
  port=$(node -e "const s = net.createServer().listen(0, '127.0.0.1', () => { console.log(String(s.address().port)); s.close(); })")
  unprivileged "$postgres_bin/initdb" --pgdata "$postgres_folder/data" --username postgres --auth trust \
    --encoding UTF8 --locale C.UTF-8 --no-sync >/dev/null
  postgres_url=postgres://postgres@127.0.0.1:$port/postgres
  run_postgres
}

# Without fsync a commit still survives a crash of the server, which is the worst that tests do to it.
run_postgres() {
  local port=${postgres_url##*:}
  port=${port%/*}
  unprivileged "$postgres_bin/pg_ctl" start --wait --silent --pgdata "$postgres_folder/data" --log "$postgres_folder/log" \
    --options "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=200 -c fsync=off" ||
    { cat "$postgres_folder/log" >&2; return 1; }
}

crash_postgres() {
  unprivileged "$postgres_bin/pg_ctl" stop --silent --mode immediate --pgdata "$postgres_folder/data"
}

stop_postgres() {
  [[ -n $postgres_folder ]] || return 0
  crash_postgres || true
  rm -rf "$postgres_folder"
  postgres_folder=
}
