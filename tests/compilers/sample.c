// Uses no header, so that it compiles for every target.

typedef float floats __attribute__((vector_size(16)));

struct packed { char tag; long long value; } __attribute__((packed));
struct wide { double parts[6]; unsigned low : 3, high : 9; union { int i; void *p; }; };

extern int report(const char *format, ...);
extern void keep(void *memory);

_Thread_local int per_thread = 3;
static _Atomic long counter;
const long double third = 1.0L / 3;
const struct packed table[] = {{'a', -1}, {'"', 1LL << 40}};
const char *const middle = "größe\t\\" + 2;
__attribute__((weak)) _BitInt(100) huge = (_BitInt(100))1 << 90;

__attribute__((constructor)) static void start(void) { per_thread = report(middle); }

floats mix(floats a, floats b) { return __builtin_shufflevector(a, b, 0, 5, -1, 7) * a; }

_Complex double square(_Complex double z) { return z * z; }

struct wide scaled(struct wide w, int by) {
    for (int i = 0; i < 6; i++) w.parts[i] *= by;
    w.high += w.low;
    return w;
}

long sum(int count, ...) {
    __builtin_va_list arguments;
    __builtin_va_start(arguments, count);
    long values[count], expected = 0;
    for (int i = 0; i < count; i++) counter += values[i] = __builtin_va_arg(arguments, long);
    __builtin_va_end(arguments);
    keep(values);
    __c11_atomic_compare_exchange_weak(&counter, &expected, 1, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    return expected;
}

int interpret(const unsigned char *code) {
    static void *const steps[] = {&&add, &&print, &&stop};
    int total = 0;
    goto *steps[*code++];
add:
    total += *code++;
    goto *steps[*code++];
print:
    switch (total) {
    case 1 ... 3: report("few"); break;
    case 100: report("%d", total); break;
    }
    goto *steps[*code++];
stop:
    __asm__ goto("" : : "r"(total) : "memory" : add);
    return total;
}
