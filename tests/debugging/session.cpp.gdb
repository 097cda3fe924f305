# A line that starts with `#>` has to appear in what the command before it prints.
break session.cpp:@noise
continue
#> zoo::Dog::noise (this=0x
#> times=2) at
print *this
#> static eyes = 2, legs = 4}
#> diet = zoo::Diet::Meat}
#> bowl = {food = {5, -6}}}
print count
#> = 11
whatis bowl
#> zoo::Bowl<short, 2>
info address visits
#> is a thread-local variable at offset 0x
break session.cpp:@caught
continue
info locals
#> total = 25
#> code = 26
backtrace
#> #0  zoo::Dog::noise (
#> in main () at
