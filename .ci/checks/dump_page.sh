#!/usr/bin/env bash
# Opens the page of -dump-html in Chromium, and uses it. With a file name, also takes its picture.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
browser=(chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update "--user-data-dir=$work/profile")
[ "$(id -u)" != 0 ] || browser+=(--no-sandbox)

{ cat examples/saxpy.ll; echo 'define void @"</script><img src=x>"() { ret void }'; } > "$work/saxpy.ll"
(cd "$work" && wavec-llc saxpy.ll -filetype=null -dump-html=page.html)
{ cat "$work/page.html"; echo '<script>'; cat .ci/checks/dump_page.js; echo '</script>'; } > "$work/used.html"
"${browser[@]}" --dump-dom "file://$work/used.html" 2> /dev/null | grep -o '<title>[^<]*' | head -1 |
    tee "$work/title"
grep -qx '<title>passed' "$work/title"
[ $# = 0 ] || "${browser[@]}" --window-size=1640,860 --hide-scrollbars "--screenshot=$1" "file://$work/used.html" 2> /dev/null
