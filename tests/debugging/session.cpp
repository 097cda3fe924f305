// What `session.cpp.gdb` debugs. A comment that starts with @ names its line for the script.
namespace zoo {
enum class Diet : unsigned char { Plants = 1, Meat = 200 };

struct Animal {
    static constexpr int eyes = 2;
    static int count;
    int legs = 4;
    virtual int noise(int times) const = 0;
};
int Animal::count = 11;

struct Tame : virtual Animal { Diet diet = Diet::Meat; };

template <typename T, int Size> struct Bowl { T food[Size]; };

struct Dog : Tame {
    Bowl<short, 2> bowl{{5, -6}};
    int noise(int times) const override;
};
} // namespace zoo

using zoo::Dog;
thread_local int visits = 17;
volatile int sink, twice = 2;

__attribute__((noinline)) void fail(int code) { throw code; }

int Dog::noise(int times) const {
    int total = times * legs + visits++; // @noise
    try {
        fail(total + 1);
    } catch (int code) {
        sink = code; // @caught
    }
    return total;
}

int main() {
    Dog dog;
    const zoo::Animal *volatile animal = &dog;
    return animal->noise(twice) + zoo::Animal::count != 36;
}
