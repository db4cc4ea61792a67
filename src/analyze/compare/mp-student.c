#include "analyze/compare/mp-student.h"

#include <math.h>

enum {
    NORMAL = 0, /* in the place of the degrees of freedom */
    BISECTIONS = 60,
};

/* The chance of more than @t. For whole degrees of freedom it is a finite series in the angle. */
static double upper_tail(double t, guint freedom)
{
    if (freedom == NORMAL)
        return erfc(t / G_SQRT2) / 2;

    double angle = atan(t / sqrt(freedom));
    double cosine = cos(angle);
    gboolean odd = freedom % 2 == 1;
    double term = odd ? cosine : 1;
    double sum = 0;

    for (guint power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return (1 - (odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum)) / 2;
}

/* Bisects the angle whose tangent is t, since t itself has no bound. */
static double invert(double chance, guint freedom)
{
    double low = 0;
    double high = G_PI_2;

    for (guint i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;

        *(upper_tail(tan(middle), freedom) > chance ? &low : &high) = middle;
    }
    return tan(high);
}

double mp_critical_value(MpCritical *critical, double freedom)
{
    guint whole = isinf(freedom) ? NORMAL : (guint)fmin(fmax(freedom + 1e-9, 1), MP_MAX_FREEDOM);

    if (critical->known[whole] == 0)
        critical->known[whole] = invert(critical->chance, whole);
    return critical->known[whole];
}
