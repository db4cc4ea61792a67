#include "model/mp-normal-name.h"
