#!/bin/sh
# Runs, checks, backs up and restores Redis. The password is never on a command line.
set -eu

REDISCLI_AUTH=$(cat "/secrets/redis/password")
export REDISCLI_AUTH
cd "/data"

cli() { redis-cli -h 127.0.0.1 -p 6379 -e "$@"; }

case "${1:-}" in
  start)
    # With appendonly on, Redis ignores a snapshot, but it reads one that is named as an old-style log.
    if [ -e restore.rdb ]; then
      rm -rf appendonlydir dump.rdb
      mv restore.rdb appendonly.aof
    fi
    exec redis-server - <<CONFIGURATION
bind 0.0.0.0
port 6379
requirepass "$REDISCLI_AUTH"
appendonly yes
save ""
auto-aof-rewrite-min-size 256mb
maxmemory $REDIS_MAXMEMORY
maxmemory-policy noeviction
hash-max-listpack-entries 1024
busy-reply-threshold 60000
CONFIGURATION
    ;;
  ping)
    cli ping
    ;;
  backup)
    trap 'rm -f backup.rdb' EXIT
    cli --rdb backup.rdb >&2
    cat backup.rdb
    ;;
  restore)
    trap 'rm -f received.rdb' EXIT
    cat >received.rdb
    if ! redis-check-rdb received.rdb >/dev/null; then
      echo "That is not a whole backup. Nothing was changed." >&2
      exit 1
    fi
    mv received.rdb restore.rdb
    echo "The backup will replace all that Redis holds when Redis is next started." >&2
    ;;
  cli)
    shift
    cli "$@"
    ;;
  *)
    echo "Usage: redis.sh start | ping | backup >FILE | restore <FILE | cli COMMAND..." >&2
    exit 2
    ;;
esac
