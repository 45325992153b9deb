#!/usr/bin/env bash
# Runs a command beside a temporary PostgreSQL server on loopback, and then removes the server and its data.
# The command gets TEST_POSTGRES_URL, the SQLAlchemy URL of a superuser. Example: testing/with_postgres.sh make test
set -euo pipefail

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

[ $# -gt 0 ] || fail "Usage: with_postgres.sh COMMAND [ARGUMENT...]"

# Debian keeps the server's programs outside PATH.
initdb=$(command -v initdb || printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
[ -x "$initdb" ] || fail "PostgreSQL is not installed. Install the package postgresql from Debian or conda-forge."
programs=$(dirname "$(realpath "$initdb")")

folder=$(mktemp -d)
as_owner=()

# The server's user may be unable to enter the current directory.
server() {
    (cd "$folder" && ${as_owner[@]+"${as_owner[@]}"} "$programs/$1" --pgdata=data "${@:2}" >>setup.log 2>&1)
}

stop() {
    if [ -f "$folder/data/postmaster.pid" ]; then
        server pg_ctl --mode=immediate stop || true
    fi
    rm -rf "$folder"
}
trap stop EXIT

# Other users of this machine can reach loopback, so the superuser has a password.
password=$(python3 -c 'import secrets; print(secrets.token_hex(16))')
echo "$password" >"$folder/password"
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')

# PostgreSQL refuses to run as root.
if [ "$(id -u)" = 0 ]; then
    chown -R nobody "$folder"
    as_owner=(runuser -u nobody --)
fi

settings="-c listen_addresses=127.0.0.1 -c port=$port -c unix_socket_directories='' -c fsync=off"
if ! server initdb --username=postgres --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync ||
    ! server pg_ctl --log=server.log --options="$settings" --wait start; then
    cat "$folder"/*.log >&2
    fail "PostgreSQL did not start."
fi

TEST_POSTGRES_URL="postgresql+psycopg2://postgres:$password@127.0.0.1:$port/postgres" "$@"
