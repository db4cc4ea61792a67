#!/bin/bash
# Decompressing and decoding files, and reading them side by side.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

test_gzip_members_are_joined_and_padding_is_ignored() {
    { printf 'a;b 1\na;' | gzip && gzip </dev/null && echo 'c 20' | gzip && head -c 512 /dev/zero; } >run.gz
    same "$(query '[.total, fn("c").self]' run.gz)" '[21,20]'
}

test_bytes_after_gzip_data_are_damage() {
    local tail
    echo 'a;b 7' | gzip >whole.gz
    for tail in '' 'a;c 1'; do
        { cat whole.gz && echo "$tail"; } >run.gz
        refuses "run.gz: byte $(wc -c <whole.gz): expected more gzip data, found other bytes" mprofc run.gz
        same "$(query '[.total, .warnings[].code]' run.gz --keep-going)" '[7,"damaged"]'
    done
}

test_a_wrong_gzip_checksum_is_damage() {
    { echo 'a;b 7' | gzip | head -c -8 && echo 'a;b 8' | gzip | tail -c 8; } >run.gz
    refuses 'found incorrect data check' mprofc run.gz
}

test_zstd_is_read_like_gzip() {
    need zstd
    seq 200000 | sed 's/.*/main;f& 1/' >run
    # A frame that is to be skipped, as pzstd writes, and then two frames.
    { printf '\x50\x2a\x4d\x18\x01\0\0\0x' && zstd <run && echo 'main;g 5' | zstd; } >run.zst
    same "$(query .total run.zst)" 200005
    gzip <run | zstd >twice.zst
    same "$(query .total twice.zst)" 200000
    head -c 30000 run.zst >cut.zst
    refuses 'cut.zst: byte 30000: expected more zstd data, found the end of the file' mprofc cut.zst
    { cat run.zst && echo more; } >long.zst
    refuses 'expected more zstd data, found other bytes after its end' mprofc long.zst
    { echo 'a;b 7' | zstd | head -c -4 && printf 1234; } >wrong.zst
    refuses 'checksum' mprofc wrong.zst
}

PREFIXES=('2026-01-31T12:00:01.1234567Z ' '2026-01-31 12:00:01 ' '2026-01-31 12:00:01,123 '
    '2026/01/31 12:00:01 ' '[2026-01-31T12:00:01.123Z] ' '[12:00:01] ' '12:00:01 ' '12:00:01  '
    '2026-01-31T12:00:01.123456Z 01O ' 'Jan 31 12:00:01 ' 'Feb  1 12:00:01 host run[42]: '
    '1769860801.123456 ' '[    3.250000] ' $'\e_bk;t=1769860801123\a' '#12 3.456 ' 'lean-1  | '
    'db     | ' 'app_web_1 | ' $'\e[36mweb-1  | \e[0m' 'web-1  | 2026-01-31T12:00:01.123456789Z '
    $'build (x64, gcc)\tRun lake\t2026-01-31T12:00:01.1234567Z #7 0.512 ' '[rank0]: ' '[1,0]<stdout>:'
    '[linux tests] ' '[CI/build]   | ' '[2026-01-31T12:00:01.123Z] [build] ')

# add_prefix PREFIX <FILE
add_prefix() {
    PREFIX=$1 awk '{ print ENVIRON["PREFIX"] $0 }'
}

test_a_prefix_on_every_line_changes_nothing() {
    local file prefix
    printf 'w 1 1.5: 2 e:\n\t1 f (/w)\n\t2 main (/w)\n\nw 1 2.5: 3 e:\n\t2 main (/w)\n\n' >perf.txt
    printf 'events: Ir\nfn=main\n1 5\ncfn=f\ncalls=1 2\n1 7\nfn=f\n2 7\ntotals: 12\n' >callgrind.out
    printf 'main;a 1\nmain;b c 2\nidle 3\n' >run.folded
    for file in perf.txt callgrind.out run.folded "$SOURCE_DIR/tests/frozen/profile-v1.prof" \
        "$DATA"/logs/{lean/{lake-build,set-option},polyml/time,jittor/train,cbqn/primes}.log; do
        mprofc - -f prof <"$file" >want 2>err
        for prefix in "${PREFIXES[@]}"; do
            add_prefix "$prefix" <"$file" | mprofc - -f prof 2>err | cmp - want || fail "$prefix: $file"
        done
    done
}

test_frames_that_look_like_prefixes_are_kept() {
    local stacks
    for stacks in $'12:00:01 job;a 1\nmain;a 2' $'#1 0.5 x;a 1\nmain;a 2' $'w-1 | x;a 1\nmain;a 2' \
        $'cat | sort;a 1\ncat | sort;b 2' $'[gc] mark;a 1\n[jit] compile;a 2' $'[main];a 1\n[main];b 2'; do
        same "$(mprofc - -f folded <<<"$stacks" | sort)" "$(sort <<<"$stacks")"
    done
    same "$(query '[.functions[].name]' - <<<'[idle] 5')" '["[idle]"]'
    same "$(query '[.functions[].name]' - <<<'12:00:01 5')" '["12:00:01"]'
    printf '[Kernel] [0.000002] a\n[Kernel] [0.000003] b\n' >trace.log
    same "$(query 'fn("Kernel").self' trace.log)" 5000
}

test_any_part_of_a_log_may_have_prefixes() {
    local log=$DATA/logs/lean/profile-default.log lines
    for lines in 200 50000; do
        { seq "$lines" | sed 's/^/pulling layer /' && seq 80 | cat - "$log" | add_prefix '#9 1.25 ' &&
            seq 200 | sed 's/^/exporting layer /'; } >build.log
        same "$(query '.functions' build.log)" "$(query '.functions' "$log")"
    done
}

test_a_line_that_gitlab_broke_is_joined() {
    printf '2026-01-31T12:00:00.123456Z %s\n' '01O main;a 100' '01O main;b 3' '01O+00' '00O+main;c 5' >log
    same "$(query '[fn("a", "b", "c").self], .warnings' log)" $'[100,300,5]\n[]'
}

test_lines_may_end_in_cr_alone() {
    local file
    printf 'w 1 1.5: 2 e:\n\t1 f (/w)\n\t2 main (/w)\n\nw 1 2.5: 3 e:\n\t2 main (/w)\n\n' >perf.txt
    printf 'events: Ir\nfn=main\n1 5\ncfn=f\ncalls=1 2\n1 7\nfn=f\n2 7\ntotals: 12\n' >callgrind.out
    printf 'Loading\n         2 f(1)\n         3 g(1)\nTotal 5\n' >poly.log
    seq 100000 | awk '{ print "main;f" $1 % 100, $1 }' >long.folded
    for file in perf.txt callgrind.out poly.log long.folded "$SOURCE_DIR/tests/frozen/profile-v1.prof"; do
        mprofc - -f prof <"$file" >want
        tr '\n' '\r' <"$file" | mprofc - -f prof | cmp - want
        sed 's/^/2026-01-31T12:00:00Z /' "$file" | tr '\n' '\r' | iconv -f UTF-8 -t UTF-16 | gzip >saved
        mprofc - -f prof <saved | cmp - want
    done
}

test_lines_are_counted_past_a_long_run_of_bare_crs() {
    { seq 20000 | sed 's/^/a;b /' | tr '\n' '\r' && seq 200000 | sed 's/^/a;b /; s/$/\r/' && echo 'a;b x'; } >run
    refuses 'run:220001: expected' mprofc run
}

# A pprof file with no LF in it, whose one sample has the value 13, a CR.
test_a_cr_in_a_binary_format_is_data() {
    printf '\x12\x02\x10\x0d\x32\x00\x32\x01n\x8a\x00\x04\x08\x01\x10\x01' >run.pb
    same "$(query .total run.pb --input-format pprof)" 13
}

# A thread's stack is as large as the limit on stacks, so here none fits in the address space.
test_files_are_read_where_no_thread_can_start() {
    seq 300000 | sed 's/.*/a;b 1/' | gzip >run.gz
    { ulimit -s 3000000 && ulimit -v 2000000 && mprofc --version; } >out 2>&1 ||
        skip 'mprofc cannot run under those limits'
    timeout 60 mprofc -j2 run.gz run.gz -f json >report.json
    same "$(jq .total report.json)" 600000
}

run_tests "$@"
