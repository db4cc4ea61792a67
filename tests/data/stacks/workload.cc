// Mutual recursion, overloads and an inlined function, for perf to record.
static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(long count)
{
    for (long i = 0; i < count; i++)
        sink = sink + i;
}

void work(int count)
{
    spin(count);
}

void work(double count)
{
    spin((long)count);
}

extern "C" void odd(int depth);

extern "C" void even(int depth)
{
    work(6000000);
    if (depth > 0)
        odd(depth - 1);
}

extern "C" void odd(int depth)
{
    work(3000000.0);
    if (depth > 0)
        even(depth - 1);
}

int main()
{
    for (int i = 0; i < 4; i++)
        even(5);
}
