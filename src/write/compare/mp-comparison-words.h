#include "write/compare/mp-comparison-summary.h"
