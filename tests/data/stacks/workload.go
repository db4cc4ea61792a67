// Writes a CPU profile with recursion and inlining, and a heap profile.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [][]byte

func add(a, b int) int { return a*b%7 + b }

func fib(n int) int {
	if n < 2 {
		return n
	}
	return add(fib(n-1), fib(n-2))
}

func grow() {
	for i := 0; i < 200; i++ {
		kept = append(kept, make([]byte, 100000))
	}
}

func main() {
	cpu, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(cpu)
	for start := time.Now(); time.Since(start) < 500*time.Millisecond; {
		fib(27)
	}
	pprof.StopCPUProfile()

	grow()
	runtime.GC()
	heap, _ := os.Create("heap.pprof")
	pprof.WriteHeapProfile(heap)
}
