#!/bin/bash
# The manual and the completions agree with the program.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

options_in_help() {
    mprofc "$@" --help | sed -nE 's/^ {2,6}(-.*)/\1/p' | sed -E 's/  +.*//' |
        grep -oE -- '(^| )--?[a-zA-Z][a-z0-9-]*' | tr -d ' ' | sort -u
}

# options_in_page PAGE: the flags that head an item.
options_in_page() {
    awk '/^\.It (Fl|Xo)/ {
            flags = 0
            for (i = 2; i <= NF; i++) {
                if ($i ~ /^(Fl|Ar|Cm)$/) flags = $i == "Fl"
                else if (flags && $i ~ /^(-[a-z][a-z0-9-]*|[a-zA-Z])$/) print "-" $i
            }
        }' "$SOURCE_DIR/man/$1" | sort -u
}

test_help_and_pages_have_the_same_options() {
    local command
    diff <(options_in_help) <(options_in_page mprofc.1)
    same "$(comm -13 <(options_in_help check) <(options_in_page mprofc-run.7))" ''
    diff <(options_in_help mprof) <(options_in_page mprofc-mprof.1)

    # These pages leave the options that they share to an earlier one.
    for command in gprof diff check history; do
        options_in_page "mprofc-$command.1" >own
        sort -u own <(options_in_page mprofc.1) <(options_in_page mprofc-run.7) \
            <([[ $command != check ]] || options_in_page mprofc-diff.1) >known
        same "$(comm -23 <(options_in_help $command) known)" ''
        same "$(comm -13 <(options_in_help $command) own)" ''
    done
}

test_completions_are_up_to_date() {
    local shell file
    for shell in bash zsh fish; do
        file=$SOURCE_DIR/data/completions/$(sed 's/bash/mprofc/; s/zsh/_mprofc/; s/fish/mprofc.fish/' <<<$shell)
        bash "$SOURCE_DIR/build-aux/make-completions" $shell >made
        [[ -z ${RENEW_GOLDENS:-} ]] || cp made "$file"
        diff "$file" made
    done
}

complete_in_bash() {
    COMP_WORDS=(mprofc "$@")
    COMP_CWORD=$#
    _mprofc || true
    echo "${COMPREPLY[*]}"
}

test_bash_completes() {
    local command
    # shellcheck source=/dev/null
    . "$SOURCE_DIR/data/completions/mprofc"
    same "$(complete_in_bash --format p)" 'prof pprof'
    same "$(complete_in_bash check -f = j)" 'json junit'
    same "$(complete_in_bash ch)" check
    for command in '' diff check history mprof gprof; do
        same "$(complete_in_bash ${command:+"$command"} -- | xargs -n 1 printf '%s\n' | sort)" \
            "$(options_in_help ${command:+"$command"} | grep -e ^--)"
    done
}

test_fish_completes() {
    need fish
    HOME=$PWD fish -c "source $SOURCE_DIR/data/completions/mprofc.fish; complete -C 'mprofc check --bud'; complete -C 'mprofc --sort i'" >out
    same "$(cut -f 1 out)" $'--budget\ninclusive'
}

test_zsh_completes() {
    need zsh
    cat >session <<EOF
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($SOURCE_DIR/data/completions \$fpath); autoload -U compinit; compinit -u -D'
zpty -w shell 'mprofc() { print "got \$*." }'
zpty -w shell \$'mprofc check --bud\tx --sort i\t'
zpty -r -m shell line '*got check*.*'
print \$line
EOF
    HOME=$PWD TERM=xterm timeout 60 zsh -f session >out
    has out 'got check --budget=x --sort inclusive.'
}

# The reader's own program, as the examples call it. With an argument it ends sooner.
write_program() {
    cat >prog.c <<'EOF'
static volatile long sink;
void parse(void) { for (long i = 0; i < 1000000; i++) sink += i; }
int main(int argc, char **argv) { for (int i = 0; i < (argc > 1 ? 1 : 400); i++) parse(); return 0; }
EOF
}

# examples_in PAGE: the displays under its EXAMPLES, as a reader sees them.
examples_in() {
    awk '/^\.Sh/ { wanted = $2 == "EXAMPLES" } /^\.Ed/ { inside = 0 }
        wanted && (inside || sub(/^\.Dl /, "")); /^\.Bd/ { inside = 1 }' "$SOURCE_DIR/man/$1" |
        sed 's/\\&//g; s/\\(->/\t/g; s/\\e/\\/g'
}

# run_examples PAGE: leaves their output in ./out.
run_examples() {
    examples_in "$1" >examples
    exits 0 bash -eo pipefail examples
}

# write_run FILE CALLS: load calls parse that often, at a cost of 100 each.
write_run() {
    printf '%s\n' 'mprofc-profile 1' 'metric|Ir|count|exact|arcs' counts-calls \
        'function|1|load|||prog' 'function|2|parse|||libparse.so' 'self|1|9000' "self|2|${2}00" \
        "arc|1|2|$2|${2}00" end | tr '|' '\t' >"$1"
}

write_five_runs_a_side() {
    local run
    mkdir base new
    for run in 1 2 3 4 5; do
        write_run "base/$run.data" 10
        write_run "new/$run.data" "$1"
    done
}

test_the_examples_of_mprofc_run() {
    write_program
    run_examples mprofc.1
    same "$(tail -n 1 out)" '"parse"'
    has report.html parse
}

test_the_examples_of_mprof_run() {
    cp "$DATA"/mercury/calc/* .
    run_examples mprofc-mprof.1
    has out 'call graph profile'
}

test_the_examples_of_gprof_run() {
    need gprof2dot dot
    write_program
    "${CC:-cc}" -pg -o program prog.c
    ./program
    run_examples mprofc-gprof.1
    has graph.svg parse
    same "$(awk '$NF == "parse" { print $4 }' out)" 800
}

test_the_examples_of_diff_run_and_print_what_is_shown() {
    write_run base.prof 10
    write_run new.prof 19
    write_five_runs_a_side 19
    examples_in mprofc-diff.1 >shown
    sed -n 's/^\$ //p' shown >examples
    exits 0 bash -eo pipefail examples
    sed -i '/^\$ /d' shown
    has_lines out shown
    has out 'Cause: libparse.so, +900'
}

test_the_examples_of_check_run() {
    write_run prog.prof 10
    mprofc prog.prof -o base.callgrind
    cp base.callgrind new.callgrind
    write_five_runs_a_side 11
    printf '[rule all]\nmax-total=10k\n' >perf.budget
    run_examples mprofc-check.1
    same "$(cat out verdict.md | grep -c 'Verdict: pass')" 3
}

test_the_example_files_are_read() {
    examples_in mprofc-profile.5 >demo.prof
    same "$(query '[.total, fn("parse").calls]' demo.prof)" '[100000,12]'
    examples_in mprofc-budget.5 >budget
    sed 's/parse/parse_line/' demo.prof >run.prof
    same "$(query '[.verdict, (.judgements | length)]' check --exact --budget budget run.prof run.prof)" \
        '["pass",6]'
    sed 's/parse/operator new(unsigned long)/; s/main/lex_all/' demo.prof >run.prof
    same "$(query '.judgements[0] | [.key, .verdict]' check --exact --budget budget run.prof run.prof)" \
        '["max-share","regressed"]'
}

test_the_examples_in_the_readme_run() {
    local step
    need git valgrind
    write_program
    printf '%s\n' 'CFLAGS = -g' 'prog:' >Makefile
    git init --quiet --initial-branch main
    for step in {1..9}; do
        echo "/* $step */" >>prog.c
        git add prog.c Makefile
        git -c user.name=test -c user.email=test@example.org commit --quiet --message "Step $step"
        ((step > 1)) || git tag v1.0
    done
    make -s
    # shellcheck disable=SC2016 # those are Markdown's fences
    sed -n '/^## Use/,/^## /p' "$SOURCE_DIR/README.md" | sed -n '/^```/,/^```/d; s/^    //p' |
        sed 's/ --run / --run --with callgrind /' >examples
    bash -eo pipefail examples >out
    has out parse
}

run_tests "$@"
