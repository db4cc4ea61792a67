#include "analyze/compare/mp-quantile.h"

double mp_select(double *values, guint count, guint rank)
{
    gssize wanted = rank;

    for (gssize low = 0, high = count - 1; low < high;) {
        double pivot = values[wanted];
        gssize i = low, j = high;

        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                double value = values[i];

                values[i++] = values[j];
                values[j--] = value;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
    return values[wanted];
}

double mp_quantile(double *values, guint count, double fraction)
{
    return count > 0 ? mp_select(values, count, (guint)(fraction * (count - 1))) : 0;
}
