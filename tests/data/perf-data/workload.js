// Code that node compiles as it runs, for perf to record.
function fibonacci(n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

fibonacci(35);
