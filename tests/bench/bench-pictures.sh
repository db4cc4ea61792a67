#!/bin/bash
# The page for 50,000 functions must be under 10 MB, and usable within 2 s.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=../browser/find.sh
. "$SOURCE_DIR/tests/browser/find.sh"

for shape in stacks graph; do
    awk -v functions=50000 -v padding=10 -v shape="$shape" \
        -f "$SOURCE_DIR/tests/data/pictures/large.awk" >"$shape"
    work "pictures of 50,000 functions, $shape, $(megabytes "$shape")"
    for format in html svg dot; do
        row "mprofc -f $format" mprofc "$shape" -o "out.$format" 2>/dev/null
    done
    floor "$shape"
    note 'size of the page' "$(wc -c <out.html | awk '{ printf "%.1f MB", $1 / 1e6 }')"
    if find_browser chromium >missing; then
        note 'page in Chromium' "$(node "$SOURCE_DIR/tests/browser/time-page.js" out.html)"
    else
        note 'page in Chromium' "$(cat missing)"
    fi
done
