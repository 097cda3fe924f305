extern "C" void throw_int() { throw 1; }
