// The interface between the start-up code, the program and the host.
#pragma once

#include <stdbool.h>

int main(void);
void on_tick(void);

void print(const char *text);
void print_number(unsigned number);
_Noreturn void stop(bool succeeded);
