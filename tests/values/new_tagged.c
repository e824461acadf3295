// gc: always-tagged
#define STRING 7
#define VECTOR 1
#include "new_objects.h"
