/* Direct and mutual recursion, and code inlined from another file. */
#include "parity.h"

int odd(int n);

int even(int n)
{
    spin(100);
    return n == 0 ? 1 : odd(n - 1);
}

int odd(int n)
{
    spin(300);
    return n == 0 ? 0 : even(n - 1);
}

int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

int main(void)
{
    return even(200) + fib(15) == 611 ? 0 : 1;
}
