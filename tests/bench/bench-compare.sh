#!/bin/bash
# What comparing costs beyond reading the inputs.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# stacks SEED: 300,000 stacks of 20,000 functions, which differ between seeds only in weight.
stacks() {
    awk -v seed="$1" 'BEGIN {
        srand(1)
        for (line = 1; line <= 300000; line++) {
            stack = "main"
            id = 0
            for (depth = int(rand() * 16) + 4; depth > 0; depth--) {
                id = (id * 31 + int(rand() * rand() * 4) + 1) % 20000
                stack = stack ";module::function_" id
            }
            print stack, (line * seed) % 7 + 1
        }
    }'
}

for seed in 1 2 3 4 5 6; do stacks "$seed" >"$seed.folded"; done

work "One run of each build, $(megabytes {1,2}.folded) of folded stacks"
row 'mprofc --flat --top 10, of both' mprofc --flat --top 10 {1,2}.folded
row 'mprofc diff' mprofc diff {1,2}.folded
row 'mprofc check, functions too' mprofc check --max-function-increase 500% {1,2}.folded
floor {1,2}.folded

work "Three runs of each build, $(megabytes ./*.folded)"
row 'mprofc --flat --top 10, of all' mprofc --flat --top 10 ./*.folded
row 'mprofc check, functions too' \
    mprofc check --max-function-increase 500% {1,2,3}.folded --vs {4,5,6}.folded
