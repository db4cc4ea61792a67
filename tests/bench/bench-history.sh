#!/bin/bash
# What mprofc history finds in a seeded simulation, and what it costs beyond reading the points.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

simulate 'Simulated history' simulate-history

# points NOISE: 1,000 points of 5,000 functions, which follow Zipf's law. One commit in ten changes
# one of the 200 hottest by up to 30%. NOISE is 0 for exact counts.
points() {
    awk -v noise="$1" 'BEGIN {
        srand(1)
        for (f = 1; f <= 5000; f++) cost[f] = 200000 / f
        for (point = 0; point < 1000; point++) {
            file = sprintf("%03d.folded", point)
            speed = 1 + noise * (rand() - 0.5) / 5
            if (point % 10 == 5) cost[int(rand() * 200) + 1] *= 0.7 + rand() * 0.6
            for (f = 1; f <= 5000; f++)
                printf "main;module_%d;function_%d %d\n", f % 50, f,
                    cost[f] * speed + noise * (rand() - 0.5) * sqrt(12 * cost[f]) >file
            close(file)
        }
    }'
}

points 1
work "1,000 points of 5,000 functions, $(megabytes ./*.folded) of folded stacks"
row 'mprofc --flat --top 10, of all' mprofc --flat --top 10 ./*.folded
row 'mprofc history' mprofc history ./*.folded
row 'mprofc history, as HTML' mprofc history -f html ./*.folded

points 0
work 'The same, as exact counts'
row 'mprofc --flat --top 10, of all' mprofc --exact --flat --top 10 ./*.folded
row 'mprofc history' mprofc history --exact ./*.folded
