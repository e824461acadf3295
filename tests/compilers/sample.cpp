// Uses no header, so that it compiles for every target.

void note(int);

struct Guard {
    int id;
    Guard(int id) : id(id) { note(id); }
    Guard(const Guard &other) : Guard(other.id + 1) {}
    ~Guard() { note(-id); }
};

struct Shape { virtual ~Shape() = default; virtual int sides() const = 0; };
struct Named : virtual Shape { virtual int letters(Guard) { return 4; } };
struct Filled : virtual Shape { int colour = 7; };
struct Square final : Named, Filled { int sides() const override { return colour - 3; } };

template <int... Weights, typename Step> int fold(Step step) { return (step(Weights) + ...); }

inline Guard shared{1};
thread_local Guard own{2};
int (Named::*method)(Guard) = &Named::letters;

int attempt(Shape *shape) try {
    static Guard once{own.id};
    Guard local = shared;
    if (auto *named = dynamic_cast<Named *>(shape))
        return fold<1, 2, 3>([&](int weight) { return weight * (named->*method)(local); });
    throw local;
} catch (const Guard &thrown) {
    return thrown.id;
} catch (...) {
    delete shape;
    throw;
}

int main() { return attempt(new Square); }
