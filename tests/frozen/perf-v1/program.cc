// Lambdas, a constructor and a destructor, all inlined. The other files here were made with
//
//   g++ -O2 -g -fdebug-prefix-map=$PWD=. -fno-exceptions -nostdlib -static \
//       -Wl,-z,noseparate-code,--eh-frame-hdr -o program program.cc
//   perf record -e cpu-clock:u -c 2000000 --call-graph dwarf,256 /program
//   mprofc perf.data -o baseline.prof    (version 1.0)
static volatile unsigned sink;

#define SPIN(n)                                                                                    \
    for (int i = 0; i < (n); i++)                                                                  \
    sink = sink * 3 + 1

struct Guard {
    Guard()
    {
        SPIN(3000000);
    }
    ~Guard()
    {
        SPIN(2000000);
    }
};

inline void spin()
{
    SPIN(4000000);
}

template <typename Job> __attribute__((noinline)) void run(Job job)
{
    Guard guard;
    job();
}

static __attribute__((noinline)) void work()
{
    run([] { spin(); });
    run([] { spin(), spin(); });
    sink = 0;
}

extern "C" void _start()
{
    __asm__(".cfi_undefined rip");
    for (int i = 0; i < 8; i++)
        work();
    __asm__("syscall" : : "a"(60), "D"(0));
}
