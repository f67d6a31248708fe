# shellcheck shell=bash
# What `up` and `down` share: where a stack lives, and how to tell that a server is its own.
#
# A state folder holds a lock, and for each server a folder with its ports, pid, log and data.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/writ

say() { echo "${0##*/}: $*" >&2; }

die() {
  say "$@"
  exit 1
}

# need PROGRAM WHAT stops with a message that says what to install.
need() { command -v "$1" > /dev/null || die "$1 is not on PATH: install $2"; }

[[ $(uname -s) == Linux ]] || die "the local stack needs Linux"
need flock util-linux
stack=$(realpath -m -- "${WRIT_STACK:-$cache/stack}")

# lock_stack makes runs of `up` and `down` on one stack take turns. Descriptor 9 holds the lock.
lock_stack() {
  exec 9> "$stack/lock"
  flock 9
}

# running SERVER succeeds if the recorded process is still that server of this stack. Ids are
# reused, so the process must also carry the mark that `up` put in its environment.
running() {
  local pid
  read -r pid 2> /dev/null < "$stack/$1/pid" || return 1
  grep -qszxF "WRIT_STACK_SERVER=$stack/$1" "/proc/$pid/environ"
}

# alive PID succeeds until the last thread has gone, and with it the ports and the file locks.
# A process that has ended but that nobody has reaped, as happens in a container, is not alive.
alive() { grep -qsE '^State:\s+[^ZX[:space:]]' /proc/"$1"/task/*/status; }
