OBJECTS = main.o scale.o twice.o
CPPFLAGS = -O2 -MMD

program: $(OBJECTS)
	$(CC) $^ -o $@

-include $(OBJECTS:.o=.d)
