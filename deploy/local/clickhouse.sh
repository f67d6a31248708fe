# shellcheck shell=bash disable=SC2154 # `up` sets cache and stack.
# ClickHouse from chDB, its makers' build of the whole engine as a library, listeners included.

chdb_version=26.7.3-stable.1
chdb_folder=$cache/chdb-$chdb_version
clickhouse_home=$stack/clickhouse

# The library has ClickHouse's command line but no executable, so Python lends it a process.
chdb_main='import ctypes, os, sys
args = [os.fsencode(arg) for arg in sys.argv[1:]]
ctypes.CDLL(args[0]).chdb_query_cmdline(len(args) - 1, (ctypes.c_char_p * len(args))(*args[1:]))'

clickhouse_start() {
  need python3 "Python 3"
  install_once "$chdb_folder" clickhouse_install
  choose_ports clickhouse 2
  local native http
  read -r native http < "$clickhouse_home/ports"
  # The listeners last as long as the query, so the query never ends.
  detach clickhouse python3 -c "$chdb_main" "$chdb_folder/libchdb.so" clickhouse \
    "--path=$clickhouse_home/data" --listen_host=127.0.0.1 "--tcp_port=$native" "--http_port=$http" \
    "--query=SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
      SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null"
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
