/* C++: exceptions, constructors and destructors of globals, and new. */
#include "cases.h"

namespace shapes
{
struct Global {
    Global()
    {
        TRACE();
    }

    ~Global()
    {
        leaf();
    }
} global;

void thrower(int value)
{
    TRACE();
    spend(1, 0);
    throw value;
}

NOINLINE void middle(int value)
{
    TRACE();
    thrower(value);
}

NOINLINE void allocates()
{
    TRACE();
    char *volatile memory = new char[1000];

    delete[] memory;
}
} // namespace shapes

int main()
{
    TRACE();
    for (int i = 0; i < 100; i++) {
        try {
            shapes::middle(i);
        } catch (int) {
            spend(1000, 0);
            shapes::allocates();
        }
    }
}
