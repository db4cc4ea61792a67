// Templates, virtual calls, overloads, a constructor with two names, and a local function.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#define OUT_OF_LINE __attribute__((noinline))

namespace geometry {

struct Shape {
    virtual ~Shape() {}
    virtual double area() const = 0;
};

struct Square : Shape {
    double side;
    explicit Square(double length);
    double area() const override;
};

OUT_OF_LINE Square::Square(double length) : side(length) {}
OUT_OF_LINE double Square::area() const { return side * side; }

OUT_OF_LINE double scale(double value) { return value * 1.5; }
OUT_OF_LINE int scale(int value) { return value * 3; }

} // namespace geometry

static OUT_OF_LINE double measure(const geometry::Shape &shape, int rounds)
{
    volatile double sum = 0;
    for (int i = 0; i < rounds; i++)
        sum = sum + i;
    return sum + shape.area();
}

int main(int argc, char **)
{
    std::vector<double> areas;
    std::map<int, std::string> names;

    for (int i = 0; i < 500; i++) {
        geometry::Square square(i * 7919 % 101);
        areas.push_back(geometry::scale(measure(square, 60000 * argc)));
        names[geometry::scale(i) % 97] += "x";
    }
    std::sort(areas.begin(), areas.end());
    std::printf("%g %zu\n", areas.back(), names.size());
}
