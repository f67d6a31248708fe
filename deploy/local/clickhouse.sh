# shellcheck shell=bash disable=SC2154 # `up` sets here, cache and stack.
# ClickHouse from chDB, its makers' build of the whole engine as a library, listeners included.

chdb_version=26.7.3-stable.1
chdb_folder=$cache/chdb-$chdb_version
clickhouse_home=$stack/clickhouse

clickhouse_start() {
  need python3 "Python 3"
  install_once "$chdb_folder" clickhouse_install
  choose_ports clickhouse 2
  local native http
  read -r native http < "$clickhouse_home/ports"
  detach clickhouse python3 "$here/clickhouse.py" "$chdb_folder/libchdb.so" "$clickhouse_home/data" "$native" "$http"
}

clickhouse_install() (
  need npm "Node.js with npm"
  local platform
  case $(uname -m) in
    x86_64) platform=linux-x64-gnu ;;
    aarch64) platform=linux-arm64-gnu ;;
    *) die "chDB has no build for $(uname -m)" ;;
  esac
  cd "$1" || exit
  npm pack --loglevel=error "@chdb/lib-$platform@$chdb_version" > /dev/null ||
    die "npm could not fetch chDB"
  tar -xzf ./*.tgz --strip-components=1 package/libchdb.so
  rm ./*.tgz
)

# HTTP starts after the native listener, so an answer here speaks for both.
clickhouse_ready() (
  read -r _ http < "$clickhouse_home/ports"
  taken "$http" && running clickhouse || exit
  exec 3<> "/dev/tcp/127.0.0.1/$http" || exit
  printf 'GET /?query=SELECT+1 HTTP/1.0\r\n\r\n' >&3
  read -r -t 2 _ status _ <&3 && [[ $status == 200 ]]
)

clickhouse_exports() {
  local native http
  read -r native http < "$clickhouse_home/ports"
  show WRIT_CLICKHOUSE "clickhouse://127.0.0.1:$native/default"
  show STACK_CLICKHOUSE_HTTP "http://127.0.0.1:$http"
}
