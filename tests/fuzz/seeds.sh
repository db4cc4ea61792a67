# shellcheck shell=bash
# The fuzz targets' seeds, made from the project's own files. Needs SOURCE_DIR, and mprofc on PATH.

# shellcheck disable=SC2034 # for those who source this
FUZZ_TARGETS='any prof mercury snapshots gmon elf callgrind perf folded pprof firefox log demangle budget
    perf-data unwind pstats jfr massif cpuprofile heapprofile trace-event speedscope dhat ghc'

joined() {
    cat "$1"
    while shift && (($# > 0)); do
        printf '\n=====\n'
        cat "$1"
    done
}

# Small test files that read as FORMAT, and the frozen profile written in it if that can be done.
seeds_of_format() {
    local format=$1 folder=$2 file count=0
    while IFS= read -r file; do
        count=$((count + 1))
        if mprofc --input-format "$format" -f csv "$file" >/dev/null 2>&1; then
            cp "$file" "$folder/$format$count"
        fi
    done < <(find "$SOURCE_DIR"/tests/{data,frozen} -type f -size -32k ! -path '*/gmon/*' | sort)
    mprofc "$SOURCE_DIR/tests/frozen/profile-v1.prof" -f "$format" -o "$folder/$format" 2>/dev/null || true
}

# make_seeds TARGET FOLDER
make_seeds() {
    local folder=$2 data=$SOURCE_DIR/tests/data format sample symbol
    mkdir -p "$folder"
    case $1 in
    any)
        for format in prof callgrind perf folded pprof; do
            seeds_of_format $format "$folder"
        done
        gzip <"$folder/prof" >"$folder/compressed"
        iconv -t UTF-16 "$folder/folded" >"$folder/wide"
        sed 's/^/2026-01-31T12:00:00.123Z /' "$data/logs/polyml/time.log" >"$folder/stamped"
        ;;
    mercury)
        joined "$data"/mercury/calc/{Prof.Decl,Prof.CallPair,Prof.Counts,calc.prof} >"$folder/calc"
        ;;
    snapshots)
        cp "$data/mercury/calc/Prof.Snapshots" "$folder"
        ;;
    gmon | elf)
        for sample in i386 x86_64-pie arm-thumb; do
            if [[ $1 == elf ]]; then
                joined "$data/gmon/$sample"/{gmon.out,workload}
            else
                joined "$data/gmon/$sample/gmon.out" <(nm -S "$data/gmon/$sample/workload")
            fi >"$folder/$sample"
        done
        ;;
    perf-data | unwind)
        for sample in aarch64 aarch64_be; do
            if [[ $1 == unwind ]]; then
                joined "$data/perf-data/$sample"/{perf.data,workload}
            else
                cat "$data/perf-data/$sample/perf.data"
            fi >"$folder/$sample"
        done
        ;;
    demangle)
        while IFS= read -r symbol; do
            printf %s "$symbol" >"$folder/$(cksum <<<"$symbol" | tr ' ' -)"
        done < <(grep -oE '\{ "[^"]+"' "$SOURCE_DIR/tests/unit/test-names.c" | cut -d '"' -f 2)
        ;;
    jfr)
        gzip -dc "$data/runtimes/app-chunks.jfr.gz" >"$folder/chunks"
        cp "$data/runtimes/small.jfr" "$folder"
        ;;
    budget)
        cp "$SOURCE_DIR"/tests/frozen/budget-v1.* "$folder"
        ;;
    *)
        seeds_of_format "$1" "$folder"
        ;;
    esac
    chmod -R u+w "$folder"
}
