#!/bin/bash
# The terminal browser, driven through tmux, against the figures of the text report.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

term() {
    LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$PWD/socket" "$@"
}

# start COMMAND: types it at a shell's prompt, in a terminal of 80 by 24.
start() {
    need tmux
    trap 'term kill-server 2>/dev/null || true' EXIT
    term new-session -d -x 80 -y 24 "PS1='ready> ' HISTFILE=/dev/null bash --norc"
    see 'ready>'
    term send-keys -l "$1"
    term send-keys Enter
}

# until_screen COMMAND...: waits until that holds of ./screen, which it keeps up to date.
until_screen() {
    local tries
    for ((tries = 0; tries < 1200; tries++)); do
        term capture-pane -p >screen
        ! "$@" || return 0
        sleep 0.05
    done
    fail "the screen never came to: $*"$'\n'"$(cat screen)"
}

# see PATTERN, and gone PATTERN
see() {
    until_screen grep -qE -- "$1" screen
}

gone() {
    # shellcheck disable=SC2016 # for the inner shell
    until_screen bash -c '! grep -qE -- "$1" screen' _ "$1"
}

press() {
    term send-keys "$@"
}

# chosen NAME: the line that describes the cursor's function names it.
chosen() {
    # shellcheck disable=SC2016 # for the inner shell
    until_screen bash -c 'sed -n 22p screen | grep -qE "(^|: )$1\$"' _ "$1"
}

make_stacks() {
    printf '%s\n' 'main;parse;lex 500' 'main;parse 100' 'main;emit;lex 50' 'main;emit;write 300' 'main 50' >stacks
}

# agrees_with_its_flags INPUT: the status line's command lists the same self costs, in that order.
agrees_with_its_flags() {
    local command
    command=$(sed -n 23p screen)
    eval "$command $1 --format csv" | awk -F , 'NR > 1 { print $3, $1 }' >want
    [[ -s want ]]
    sed -n 3,21p screen | awk 'NF { print $2, $NF }' | diff want -
}

test_functions_open_hottest_first() {
    make_stacks
    start 'mprofc --browse stacks'
    see '55\.0 +550 +55\.0 +550 +lex'
    see 'mprofc --flat$'
    agrees_with_its_flags stacks
    press s
    see '--sort inclusive'
    agrees_with_its_flags stacks
    press q
    gone Functions
}

test_the_order_by_name_is_that_of_the_names_shown() {
    printf '%s\n' 'main;a::Z::f() 1' 'main;b::Y::g() 2' >stacks
    start 'mprofc --browse stacks --sort name'
    see Z::f
    same "$(grep -o '[YZ]::.' screen | head -n 2 | xargs)" 'Y::g Z::f'
    press x
    see '--full-names'
    same "$(grep -o '[YZ]::.' screen | head -n 2 | xargs)" 'Z::f Y::g'
    press x
    gone '--full-names'
    same "$(grep -o '[YZ]::.' screen | head -n 2 | xargs)" 'Y::g Z::f'
}

test_enter_follows_callers_and_callees_and_goes_back() {
    make_stacks
    start 'mprofc --browse stacks'
    see Functions
    press Enter
    see '50\.0 +500 +from parse'
    see ' 5\.0 +50 +from emit'
    press k Enter
    see 'Callers and callees of parse'
    see '60\.0 +600 +from main'
    see '50\.0 +500 +to lex'
    press BSpace
    see 'Callers and callees of lex'
    press Escape
    see Functions
}

test_keys_move_through_a_long_list() {
    awk 'BEGIN { for (i = 1; i <= 100; i++) print "f" i, 1000 - i }' >stacks
    start 'mprofc --browse stacks'
    chosen f1
    press Down j
    chosen f3
    press NPage
    chosen f22
    press G Up
    chosen f99
    press PPage
    chosen f80
    press g
    chosen f1
    press / f 4
    chosen f4
    press 7 Enter
    chosen f47
    press / f 9 Escape
    gone '^/f9'
    chosen f47
    press '?'
    see 'search as you type'
}

test_a_search_leads_out_of_a_view_that_lacks_the_function() {
    make_stacks
    start 'mprofc --browse stacks'
    see Functions
    press Enter / w r i
    see 'not in this view'
    press Enter
    chosen write
    press / z z Enter
    see 'nothing has "zz"'
}

test_filters_apply_in_place_and_are_undone() {
    make_stacks
    start 'mprofc --browse stacks'
    see Functions
    press H
    see "--hide '\^lex"
    see '600 .* parse'
    agrees_with_its_flags stacks
    press / e m i t Enter f
    see "--focus '\^emit"
    agrees_with_its_flags stacks
    press u u
    see 'mprofc --flat$'
    press / w r i Enter d
    see "--ignore '\^write"
    agrees_with_its_flags stacks
    press u u
    see 'nothing to undo'
}

test_trees_fold_and_open_the_hottest_path() {
    make_stacks
    start 'mprofc --browse stacks'
    see Functions
    press p
    see '50\.0 +500 +500 +lex'
    see '35\.0 +350 +0 +\+ emit'
    chosen lex
    press Left Left
    see '\+ parse'
    gone '500 +lex'
    press j Right
    see '30\.0 +300 +300 +write'
    press / l e x Enter i
    see '55\.0 +550 +\+ lex'
    press Right
    see '50\.0 +500 +\+ parse'
}

test_a_tree_grows_where_it_left_rows_out() {
    awk 'BEGIN { for (i = 1; i <= 5100; i++) print "main;f" i, 10000 - i }' >stacks
    start 'mprofc --browse stacks'
    see Functions
    press t G
    see '\(101 more\)'
    press Enter
    chosen f5000
    press G
    chosen f5100
}

test_the_flame_graph_has_true_widths_and_zooms() {
    make_stacks
    start 'mprofc --browse stacks'
    see Functions
    press F
    see '^\|parse {42}\|emit$' # 60% of 80 columns
    see '^500 \(50\.0%\), self 500: lex'
    press Up Right z
    see '^>emit$'
    see '^\|write {63}\|lex$' # 300 of 350
    press Z
    see '^\|parse {42}>emit$'
}

test_a_cycle_lists_its_members_with_the_reports_figures() {
    local whole member
    mprofc "$DATA/mercury/calc" --call-graph >report
    whole=$(grep -m 1 '<cycle 1 as a whole>' report | awk '{ print $2 }')
    member=$(query '[.functions[] | select(.cycle == 1)][0].name' "$DATA/mercury/calc")
    start "mprofc --browse $DATA/mercury/calc"
    see Functions
    press -l "/$member"
    press Enter c
    see "$whole .*<cycle 1 as a whole>"
    same "$(grep -c '^.*[0-9] .*<cycle 1>$' screen)" "$(query '[.functions[] | select(.cycle == 1)] | length' "$DATA/mercury/calc")"
}

test_source_latency_metric_and_thread() {
    printf 'int work(void)\n{\n    return slow();\n}\n' >a.c
    tr ' ' '\t' >in.prof <<'END'
metric time nanoseconds timed stacks
metric words words exact stacks
function 1 work  a.c
function 2 idle  b.c
line 1 a.c 3 9000 7
bucket 1 1000 2000 6 9000 -
root 1 thread one
node 2 1 1 6 9000 7
root 3 thread two
node 4 3 2 1 1000 93
end
END
    sed -i '1i mprofc-profile 1' in.prof
    start 'mprofc --browse in.prof'
    see Functions
    press a
    see '90\.0 +9\.00 µs +3 +return slow\(\);'
    press Escape L
    see 'p50'
    press Escape m j Enter
    see '--metric words'
    agrees_with_its_flags in.prof
    press T G Enter
    see "--where 'thread=\^one"
    gone idle
    press u b / f i l e Enter Enter
    see '93 .* b\.c'
    agrees_with_its_flags in.prof
}

test_a_comparison() {
    make_stacks
    sed 's/emit;lex 50/emit;lex 450/' stacks >slower
    start 'mprofc diff --exact --browse stacks - <slower'
    see '550 +950 +\+400 +\+72\.7% +lex'
    press Enter
    see '50 +450 +\+400 .* from emit'
    press t
    see '350 +750 +\+400 .* emit'
    press o H
    see "^mprofc diff --hide '\^lex"
    see '50 +450 +\+400 .* emit'
    press F
    see 'Flame graph'
    press w
    see '[Cc]ause.*emit'
}

# The machine slows down from round to round, which only the pairing of the runs takes out.
test_runs_that_were_made_in_turn_stay_paired() {
    cat >prog <<'END'
#!/bin/sh
echo >>count
printf 'mprofc-profile 1\nmetric\tt\tcount\ttimed\tnone\nfunction\t1\tf\nself\t1\t%s\nend\n' \
    $(($1 + ($(wc -l <count) - 1) / 2 * 50)) >"$MPROFC_OUTPUT"
END
    chmod +x prog
    local diff="mprofc diff --run --with recorder --warmup 0 --runs 12 './prog 1000' './prog 1100'"
    exits 0 bash -c "$diff"
    has out '(+7.8%): +100.' # with no bounds, since every pair differs by that
    rm count
    start "$diff --browse"
    see Changes
    press w
    see '\(\+7\.8%\): \+100\.'
}

test_names_are_text_in_any_locale() {
    printf 'a\033[2Jb 50\n%s 30\n\377x 20\n' '日本語' >stacks
    start 'cat stacks | mprofc --browse -'
    see '50  a\\x1b\[2Jb'
    see '30  日本語'
    see '20  \\xffx'
    press q
    gone Functions
    press -l 'LC_ALL=C mprofc --browse stacks'
    press Enter
    see '30  \\u65e5\\u672c\\u8a9e'
}

test_no_color_is_honoured() {
    make_stacks
    start 'NO_COLOR= mprofc --browse stacks; NO_COLOR=1 mprofc --browse stacks --sort name'
    see Functions
    term capture-pane -p -e | grep $'\033\\[33m' >/dev/null
    press q
    see '--sort name'
    term capture-pane -p -e >codes
    lacks codes $'\033[33m'
}

test_a_resize_is_followed() {
    awk 'BEGIN { for (i = 1; i <= 100; i++) print "f" i, 1000 - i }' >stacks
    start 'mprofc --browse stacks'
    see ' f19$'
    lacks screen f20
    term resize-window -x 120 -y 40
    see ' f35$'
    term resize-window -x 30 -y 5
    see 'too small'
}

# The shell sets modes of its own at its prompt, so they are read by the same command line.
test_the_terminal_is_restored() {
    make_stacks
    cat >wrapper <<'END'
trap : INT QUIT
stty -g >before
mprofc --browse stacks
stty -g | cmp - before && echo "restored after $1"
END
    start 'true'
    for key in C-c "C-\\" q; do
        press -l "ulimit -c 0; bash wrapper '$key'"
        press Enter
        see Functions
        press "$key"
        see "^restored after ${key:0:2}"
        same "$(term display -p '#{alternate_on} #{cursor_flag}')" '0 1'
        press -l clear
        press Enter
        gone restored
    done
    press -l 'mprofc --browse stacks'
    press Enter
    see Functions
    press C-z
    see Stopped
    same "$(term display -p '#{alternate_on} #{cursor_flag}')" '0 1'
    press f g Enter
    see Functions
    press j
    chosen write
}

test_no_terminal_is_an_error() {
    make_stacks
    refuses '--browse needs a terminal' setsid -w mprofc --browse stacks
    refuses '--browse needs a terminal' setsid -w mprofc diff --browse stacks stacks
    refuses 'neither --output nor --format' mprofc --browse stacks -o out.html
    start 'TERM=dumb mprofc --browse stacks; echo "status $?"'
    see 'can move its cursor'
    see 'status 2'
}

run_tests "$@"
