static volatile int sink;

static inline __attribute__((always_inline)) void spin(int rounds)
{
    for (int i = 0; i < rounds; i++)
        sink += i;
}
