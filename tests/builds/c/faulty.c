int warned(void) {
    int unused;
    return 0;
}

#ifdef BROKEN
int broken(void) { return undeclared; }
#endif
