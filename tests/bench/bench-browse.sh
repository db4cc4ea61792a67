#!/bin/bash
# On 100,000 functions, the browser must answer a key within 50 ms, and a filter within a second.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

MOVES=$'jjk\006\002Gg'
VIEWS=$'\nk\n\177\177t\177p\177i\177Fk\177w\177?\177'
SETTINGS=ssxx
SEARCH=$'/9876x\177\n'

for shape in stacks graph; do
    awk -v functions=100000 -v padding=10 -v shape="$shape" \
        -f "$SOURCE_DIR/tests/data/pictures/large.awk" >"$shape"
    work "browsing 100,000 functions, $shape"
    note 'slowest key' "$(time-keys "$MOVES$VIEWS$SEARCH$SETTINGS" mprofc --browse "$shape")"
    note 'slowest filter or undo' "$(time-keys fudHuu mprofc --browse "$shape")"
done
work 'browsing a comparison of 100,000 functions'
note 'slowest key' "$(time-keys "$MOVES$VIEWS$SEARCH$SETTINGS" mprofc diff --browse graph graph)"
note 'slowest filter or undo' "$(time-keys fudHuu mprofc diff --browse graph graph)"
