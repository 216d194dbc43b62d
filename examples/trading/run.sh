#!/bin/bash
# Replays a Bitstamp feed and shows its order book, on $LIVEGRID_SERVER or else on a server of its own.
set -euo pipefail
feed=${1:?usage: run.sh FEED [SPEED]}
speed=${2:-60}
here=$(dirname "$0")
PATH=$PATH:$here/../../build/release/bin
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2> /dev/null || true; wait; rm -r "$work"' EXIT
trap 'exit 0' INT

if [[ -z ${LIVEGRID_SERVER:-} ]]; then
  livegrid serve --data-dir "$work/data" --listen 127.0.0.1:0 --http 127.0.0.1:0 2> "$work/serve.log" &
  until LIVEGRID_SERVER=$(grep -soP 'listening on \K[\d.:]+' "$work/serve.log"); do
    kill -0 $! 2> /dev/null || { cat "$work/serve.log" >&2; exit 1; }
    sleep 0.05
  done
  export LIVEGRID_SERVER
fi

livegrid sql < "$here/schema.sql"
livegrid load bitstamp_events "$feed" --epoch ms --replay-by timestamp --speed "$speed" 2> "$work/load.log" &
load=$!
livegrid subscribe --file "$here/screen.sql" <&0 &
screen=$!

# The screen outlasts the feed, unless that fails: its errors are told once the terminal is free.
if ! wait -n -p ended $load $screen; then
  if kill $screen 2> /dev/null; then wait $screen || true; fi
  cat "$work/load.log" >&2
  exit 1
fi
[[ $ended == "$screen" ]] || wait $screen
