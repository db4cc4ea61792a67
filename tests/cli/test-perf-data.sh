#!/usr/bin/env bash
# Real recordings, beside what perf makes of them.
# shellcheck source=tests/cli/lib.sh
source "$(dirname "$0")/lib.sh"

SOURCES=$DATA/perf-data
unset DEBUGINFOD_URLS PERF_CONFIG

# build COMPILER-OPTION...
build() {
    need cc
    cc -O2 -g -fno-omit-frame-pointer -Wl,--build-id -o workload "$SOURCES/workload.c" "$@"
}

# record PERF-OPTION... COMMAND...: writes perf.data. The test's folder is the home of perf's cache.
record() {
    need perf
    export HOME=$PWD
    perf record -q -N --no-bpf-event -e cpu-clock -c 500000 "$@" 2>err && return
    need_perf
    fail "$(cat err)"
}

warnings() {
    query '[.warnings[].code] | join(" ")' "$@"
}

# callers_of FUNCTION ARGUMENT...: the most expensive stack that ends in FUNCTION, outermost first.
# If a sample falls in the loader, which has a _start too, that name is followed by its object.
callers_of() {
    mprofc "${@:2}" --format folded 2>err | sed 's/^_start ([^)]*)/_start/' | grep -E "(^|;)$1 [0-9]+\$" |
        awk '$NF > most { most = $NF; stack = $0 } END { sub(/ [0-9]+$/, "", stack); print stack }'
}

# agrees_with_perf FILE: every symbol has perf's self samples, and its inclusive share within a point.
# perf misnames linkage stubs, does not always find the vDSO, and has a row for each unnamed address.
# Its unwinder also loses the stack in the epilogue of a function, which takes from all callers.
# It names a caller by its return address, which for the loader's _start is the next symbol.
agrees_with_perf() {
    perf report -i "$1" --stdio --children -g none --no-inline --no-demangle --max-stack 8192 \
        --sort dso,symbol -n -t $'\t' -w 9,9,9,999,9999 -q 2>err >listing
    awk -F '\t' '/\[.\] / { for (s = 1; $s !~ /^ *\[.\] /; s++) continue
                             name = $s; sub(/^ *\[.\] /, "", name); sub(/ +$/, "", name)
                             print "perf\t" name "\t" $(s - 2) + 0 "\t" $1 + 0 }' listing >both
    # shellcheck disable=SC2016 # for jq
    query '.total as $all | .functions[] | "ours\t\(.symbol)\t\(.self)\t\(.inclusive * 100 / $all)"' \
        "$1" --no-inline --metric cpu-clock.samples >>both
    awk -F '\t' '
        $2 ~ /^(0x[0-9a-f]+|0+|\[unknown\]|_init|__vdso_.*|.*@plt)$/ { $2 = "unnamed"; $4 = 0 }
        $2 == "_dl_start_user" { $2 = "_start" }
        { sign = $1 == "perf" ? 1 : -1; self[$2] += sign * $3; share[$2] += sign * $4 }
        $1 == "perf" && $2 != "unnamed" { named += $3 }
        END {
            lost = -share["_start"] - share["clone3"]
            for (name in self)
                if (self[name] != 0 || share[name] > 1 || -share[name] > 1 + (lost < 5 ? lost : 0))
                    print name ": perf has " self[name] " more samples, " share[name] " more points"
            if (named < 20) print "perf named only " named + 0 " samples"
        }' both >differences
    [[ ! -s differences ]] || fail "$(cat differences)"
}

test_c_agrees_with_perf() {
    local chains
    build
    for chains in --no-inherit -g --call-graph=dwarf; do
        record --buildid-cache "$chains" ./workload
        agrees_with_perf perf.data
    done
    same "$(query '[.functions[] | select(.object == "[vdso]" and .self > 0)] != []')" true
    same "$(query '[.metric.name, .metric.unit, .evidence, .total == .samples * 500000]')" \
        '["cpu-clock","nanoseconds","stacks",true]'
}

test_threaded_cpp_agrees_with_perf_and_has_whole_stacks() {
    local chains
    need c++
    c++ -O1 -g -fno-omit-frame-pointer -pthread -o templates "$SOURCES/templates.cc"
    for chains in -g --call-graph=dwarf,32768; do
        record --buildid-cache "$chains" ./templates 200
        agrees_with_perf perf.data
    done
    [[ $(warnings) != *short-stacks* ]] # of DWARF alone: the C library has no frame pointers
    figures --jobs 1 | diff - <(figures --jobs 4)
    query '.functions[] | select(.inlined) | .name' >inlined
    has inlined 'work::{lambda}::operator()'
    query '.functions[].name' --group-by thread >threads
    has threads '(worker-'
}

# mprofc 1.0 read recordings through perf script, which has other names for many inlined frames.
test_a_baseline_of_version_1_equals_its_recording() {
    local folder=$SOURCE_DIR/tests/frozen/perf-v1
    same "$(query '[.functions[] | select(.base and .base == .new)] == .functions and (.functions | length) > 5' \
        diff "$folder/baseline.prof" "$folder/perf.data.gz" --symfs "$folder")" true
    has query.json '"run<work()::<lambda()> >"' # the recording has two
}

# Where perf loses a stack, or names a stub wrongly, it has less cost or other frames with no symbol.
test_the_text_of_perf_and_its_recording_have_the_same_functions() {
    local compiler
    need g++ clang++
    for compiler in g++ clang++; do
        $compiler -O2 -gdwarf-4 -pthread -o templates "$SOURCES/templates.cc"
        record --buildid-cache --call-graph=dwarf,32768 ./templates 100
        perf script --no-demangle --max-stack 8192 -F comm,pid,tid,period,event,ip,sym,dso >text 2>err
        # shellcheck disable=SC2016 # for jq
        same "$(query '.total.base as $all | [.total.change, (.functions[] |
            select(.status == "vanished" or (.status == "new" and .new.inclusive > $all / 20)) | .symbol |
            select(test("^(\\[unknown]|_init|__vdso_.*|.*@plt)$") | not))]' diff text perf.data)" '[0]'
    done
}

test_rust_agrees_with_perf() {
    local chains
    need rustc
    rustc -O -g -C force-frame-pointers=yes -o workload "$SOURCES/workload.rs"
    for chains in -g --call-graph=dwarf; do
        record "$chains" ./workload
        agrees_with_perf perf.data
    done
    [[ $(warnings) != *short-stacks* ]]
    same "$(query '[.functions[] | select(.inlined and (.name | test("::(entry|search_node)")))] != []')" true
}

test_node_agrees_with_perf() {
    local map
    need node
    record -g node --perf-basic-prof "$SOURCES/workload.js"
    map=$(query 'first(.functions[] | select(.name | test("fibonacci")) | .object)')
    # shellcheck disable=SC2064 # the variable is gone by then
    trap "rm -f '$map'" EXIT
    agrees_with_perf perf.data
}

test_forked_and_executed_programs_keep_their_names() {
    build
    record -g --sample-cpu sh -c './workload fork; ./workload'
    agrees_with_perf perf.data
    same "$(query '.functions | length' --where comm=workload --focus '^hot$' --group-by pid)" 3
    perf script -F cpu | tr -d '[] ' | sed -E 's/^0+(.)/\1/' | sort | uniq -c | awk '{ print $1, $2 }' |
        sort >want
    query '.functions[] | "\(.self) \(.name)"' --group-by cpu --metric cpu-clock.samples | sort | diff want -
}

test_compressed_and_split_recordings_agree_with_perf() {
    build
    record -g -z -o compressed.data ./workload
    agrees_with_perf compressed.data
    record -g --threads -o split ./workload
    agrees_with_perf split
    figures split/data | diff - <(figures split)
    refuses split/data.0 mprofc split -o split/data.0
    rm split/data.*
    refuses 'expected the samples in data.0' mprofc split/data
}

test_pipes_and_odd_names() {
    build
    record -g -o - ./workload >pipe.data
    same "$(query .samples - <pipe.data)" "$(perf script -i - -F tid -G <pipe.data | wc -l)"
    figures pipe.data >want
    has want ' hot'
    gzip <pipe.data | figures - | diff want -
    cp pipe.data './-a b; touch x'
    figures './-a b; touch x' | diff want -
    [[ ! -e x ]]
}

test_events_and_groups_have_the_totals_of_perf() {
    local events event
    build
    for events in task-clock,page-faults '{task-clock,page-faults}:S'; do
        record -g -e "$events" ./workload
        perf script -F event,period -G | awk '{ sum[$2] += $1 } END { for (e in sum) print e, sum[e] }' >sums
        has sums task-clock
        while read -r event total; do
            same "$(query .total --metric "${event%:}")" "$total"
        done <sums
    done
}

test_ranges_of_time_add_up() {
    build
    record -g ./workload
    local early late
    early=$(query .samples --time ..10ms) late=$(query .samples --time 10ms..)
    same $((early + late)) "$(query .samples)"
    same "$early" "$(perf script -F time --ns -G | tr -d ' .:' |
        awk 'NR == 1 { first = $1 } $1 - first < 1e7' | wc -l)"
}

test_a_baseline_is_read_with_the_options_that_it_was_saved_with() {
    local options
    build
    record --call-graph dwarf ./workload
    for options in '--symfs /' --no-inline --inline '--time 5ms..'; do
        # shellcheck disable=SC2086 # split on purpose
        mprofc perf.data $options -o base.prof 2>err
        # shellcheck disable=SC2086
        same "$(query '[.functions[] | .base == .new] | unique' diff base.prof perf.data $options)" '[true]'
    done
    refuses '--time: base.prof' mprofc diff base.prof perf.data --time 6ms..
    refuses '--no-inline: base.prof' mprofc diff base.prof perf.data --time 5ms.. --no-inline
}

test_inlined_frames_are_marked_and_can_be_chosen() {
    build
    record --call-graph dwarf ./workload
    same "$(query 'fn("spin") | [.inlined, (.object | endswith("/workload"))]')" '[true,true]'
    [[ $(callers_of spin) == *'main;hot;spin' ]]
    same "$(query '[fn("spin")]' --no-inline)" '[]'
    same "$(query 'fn("hot").inclusive')" "$(query 'fn("hot").inclusive' --no-inline)"
    record -g ./workload
    same "$(query '[fn("spin")]')" '[]'
    same "$(query 'fn("spin").self > 0' --inline)" true
}

test_every_compiler_and_form_of_dwarf_gives_inlined_frames_and_lines() {
    local compiler
    need gcc clang ld.lld
    for compiler in 'gcc -gdwarf-4' 'gcc -gdwarf-5 -gz -no-pie' 'gcc -gsplit-dwarf' 'gcc -flto' \
        'gcc -fno-asynchronous-unwind-tables' 'clang -fuse-ld=lld'; do
        $compiler -O2 -g -o workload "$SOURCES/workload.c"
        record --call-graph dwarf ./workload deep
        [[ $(callers_of spin) == *'main;descend;'*'descend;hot;spin' ]] || fail "$compiler"
        mprofc --annotate '^(hot|spin)$' >listing 2>err
        grep -Eq '[0-9] m?s .*the hot line' listing || fail "$compiler: $(cat listing)"
        grep -Eq '[0-9] m?s .*the inlined call' listing || fail "$compiler: $(cat listing)"
    done
}

test_the_hottest_line_and_file_are_found() {
    build
    record -g ./workload deep
    same "$(query '.functions | max_by(.self) | .name' --group-by file)" "$SOURCES/workload.c"
    mprofc --lines --top 1 >listing 2>err
    has listing "workload.c:$(grep -n 'the hot line' "$SOURCES/workload.c" | cut -d : -f 1)"
}

test_unwinding_passes_deep_recursion_and_signal_handlers() {
    build -fomit-frame-pointer
    record --call-graph dwarf,16384 ./workload deep
    same "$(callers_of spin | tr ';' '\n' | grep -c descend)" 201
    record --call-graph dwarf,16384 ./workload signal
    [[ $(callers_of spin) == '_start;'*';main;'*';handle;hot;spin' ]]
    [[ $(warnings) != *short-stacks* ]]
}

test_only_short_stacks_are_called_short() {
    build -fomit-frame-pointer
    record --call-graph dwarf,4096 ./workload large
    [[ $(warnings) == *short-stacks* ]]
    has err 65528
    record --call-graph dwarf,32768 ./workload large
    [[ $(warnings) != *short-stacks* ]]
    record -g ./workload deep
    [[ $(warnings) == *short-stacks* ]]
}

# The programs sampled themselves under qemu; see aarch64.c. Their return addresses are signed.
test_aarch64_in_both_byte_orders() {
    local folder
    for folder in "$SOURCES"/aarch64{,_be}; do
        same "$(callers_of leaf "$folder/perf.data" --symfs "$folder" --metric cpu-clock)" \
            '_start;main;descend;descend;descend;inlined;leaf'
        same "$(callers_of leaf "$folder/perf.data" --symfs "$folder" --metric task-clock --no-inline)" \
            '_start;main;descend;descend;descend;leaf'
    done
}

# gives_no_names ARGUMENT...
gives_no_names() {
    same "$(query '[.functions[] | select(.object // "" | endswith("/workload")) | .symbol]' "$@")" \
        '["[unknown]"]'
    has err /workload
}

test_a_changed_program_never_gives_names() {
    local options change
    build -Dhot=other -o second
    for options in -g '-g -z' '-g --buildid-mmap'; do
        for change in 'build -Dhot=other' 'cp second workload' 'cp -p second workload' 'rm workload'; do
            build
            # shellcheck disable=SC2086 # split on purpose
            record $options ./workload deep
            same "$(query 'fn("hot").inclusive > 0')" true
            # The clock of files has coarse steps.
            until touch now && [[ now -nt perf.data ]]; do :; done
            $change
            gives_no_names
        done
    done
}

test_a_rebuilt_program_is_noticed_in_a_pipe() {
    build
    record -g -o - ./workload deep >pipe.data
    build -Dhot=other
    gives_no_names - <pipe.data
    [[ $(warnings pipe.data) == *changed-object* ]]
}

test_two_builds_in_one_recording_are_not_mixed_up() {
    build -Dhot=other -o second
    build
    record -g sh -c './workload deep; mv second workload; ./workload deep'
    same "$(query '[fn("hot")] == [] and fn("other").inclusive < .total * 0.9')" true
    [[ $(warnings) == *changed-object* ]]
}

test_the_cache_or_symfs_names_a_program_that_is_gone() {
    build
    record -g ./workload deep
    figures >want
    has want ' hot'
    printf '[buildid]\n\tdir = %s/cache\n' "$PWD" >config
    perf buildid-cache --add workload
    PERF_CONFIG=$PWD/config perf buildid-cache --add workload
    mkdir -p "root$PWD"
    cp workload "root$PWD/"
    build -Dhot=other
    figures | diff want -
    rm -r .debug
    gives_no_names
    PERF_CONFIG=$PWD/config figures | diff want -
    figures --symfs root | grep ' hot$' | diff <(grep ' hot$' want) -
    cp workload "root$PWD/"
    gives_no_names --symfs root
}

test_debug_files_are_found_by_link_and_by_build_id() {
    local id
    need objcopy
    build
    objcopy --only-keep-debug workload workload.debug
    objcopy --strip-all --add-gnu-debuglink workload.debug workload
    record --call-graph dwarf ./workload
    [[ $(callers_of spin) == *'main;hot;spin' ]]

    id=$(perf buildid-list -i workload)
    mkdir -p "root$PWD" "root/usr/lib/debug$PWD" "root/usr/lib/debug/.build-id/${id:0:2}"
    cp workload "root$PWD/"
    mv workload.debug "root/usr/lib/debug$PWD/"
    same "$(query '[fn("spin")]')" '[]'
    [[ $(callers_of spin --symfs root) == *'main;hot;spin' ]]
    mv "root/usr/lib/debug$PWD/workload.debug" "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
    [[ $(callers_of spin --symfs root) == *'main;hot;spin' ]]
}

test_debuginfod_is_asked_only_if_the_user_names_a_server() {
    local served
    build
    record --call-graph dwarf ./workload
    served=server/buildid/$(perf buildid-list -i workload)
    mkdir -p "$served"
    cp workload "$served/debuginfo"
    strip -o "$served/executable" workload
    rm workload
    gives_no_names
    export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/downloads
    [[ $(callers_of spin) == *'main;hot;spin' ]]
}

test_a_cut_recording_is_refused_or_read_in_part() {
    build
    record -g ./workload
    head -c 9000 perf.data >cut.data
    refuses 'cut.data: byte 9000: expected the rest of the recording' mprofc cut.data
    same "$(query '.samples > 0 and .metric.name == "cpu-clock"' cut.data --keep-going)" true
    has err 'byte 9000'
}

# The recording has one event, and then a record of trace data with no bytes.
test_a_hardware_trace_goes_through_perf() {
    {
        head -c 160 "$SOURCES/aarch64/perf.data"
        printf '\107\0\0\0\0\0\020\0\0\0\0\0\0\0\0\0'
    } >run.data
    mkdir bin
    refuses 'cannot run perf, which is needed because it holds a hardware trace' \
        env PATH="$PWD/bin" "$BUILD_DIR/mprofc" run.data

    printf '#!/bin/sh\nprintf "w 1/1 5 e:\\n\\t1 f (/w)\\n\\n"\necho "bad\nnews" >&2\nexit 3\n' >bin/perf
    chmod +x bin/perf
    PATH=$PWD/bin:$PATH
    refuses 'run.data: perf script failed with exit status 3: bad news' mprofc run.data
    refuses 'exit status 3' bash -c "trap '' CHLD; exec mprofc run.data"
    same "$(query '[.total, .warnings[].code]' run.data --keep-going)" '[5,"damaged"]'
}

run_tests "$@"
