// Overloads, a template and recursion. With an argument, the heap grows again after its peak.
#include <cstdlib>
#include <vector>

void *volatile kept[100];
int used;

void take(int bytes) { kept[used++] = malloc(bytes); }
void take(double) { kept[used++] = malloc(7000); }

void countdown(int n)
{
    take(3000);
    if (n > 0)
        countdown(n - 1);
}

int main(int argc, char **)
{
    std::vector<int> numbers(5000);

    countdown(9);
    take(1.0);
    while (used > 0)
        free(kept[--used]);
    for (int i = 0; argc > 1 && i < 25; i++)
        take(100000);
    _Exit(0);
}
