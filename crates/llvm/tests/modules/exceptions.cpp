// Virtual calls, templates, exceptions, static initialisation and a named register.

struct Shape {
  virtual ~Shape() {}
  virtual double area() const = 0;
};

template <int Sides> struct Polygon : Shape {
  float lengths[Sides];
  double area() const override {
    double sum = 0;
    for (float length : lengths) {
      if (__builtin_expect(length < 0, 0)) throw length;
      sum += length * length;
    }
    return sum;
  }
};

register unsigned stack_pointer asm("sp");
void report(const char *format, ...);
Polygon<5> pentagon;
thread_local long long failures;

unsigned measure(Shape *other) {
  Polygon<3> triangle{};
  try {
    report("%f", other->area() + triangle.area() + pentagon.area());
  } catch (float length) {
    failures += length;
  } catch (...) {
    report("unknown");
    throw;
  }
  return stack_pointer;
}
