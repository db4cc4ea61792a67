#include "analyze/compare/mp-student.h"

#include <math.h>

enum {
    NORMAL = 0, /* in the place of the degrees of freedom */
    BISECTIONS = 60,
};

/* The probability of more than @t. For whole degrees of freedom it is a finite series. */
static double upper_tail(double t, guint df)
{
    if (df == NORMAL)
        return erfc(t / G_SQRT2) / 2;

    double angle = atan(t / sqrt(df));
    double cosine = cos(angle);
    gboolean odd = df % 2 == 1;
    double term = odd ? cosine : 1;
    double sum = 0;

    for (guint power = df % 2; power + 2 <= df; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return (1 - (odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum)) / 2;
}

/* Bisects the angle whose tangent is t, since t itself has no bound. */
static double invert(double alpha, guint df)
{
    double low = 0;
    double high = G_PI_2;

    for (guint i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;

        *(upper_tail(tan(middle), df) > alpha ? &low : &high) = middle;
    }
    return tan(high);
}

double mp_critical_value(MpCritical *critical, double df)
{
    guint whole = isinf(df) ? NORMAL : (guint)fmin(fmax(df + 1e-9, 1), MP_MAX_DF);

    if (critical->known[whole] == 0)
        critical->known[whole] = invert(critical->alpha, whole);
    return critical->known[whole];
}
