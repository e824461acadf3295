// gc: always-boxed
#define STRING 0xfffc000000000000
#define VECTOR STRING
#include "new_objects.h"
