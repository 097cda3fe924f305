# A line that starts with `#>` has to appear in what the command before it prints.
set print entry-values no
break session.c:@main
continue
print square
#> "square", corners = {{x = 1, y = 2}, {x = 4, y = 6}}, colour = BLUE, filled = 1, layer = 9, {scale = 1.5, bits = 1069547520}, next = 0x0
print big
#> = -5000000000
ptype shape
#> unsigned int layer : 4;
break session.c:@weigh
continue
#> <square>, density=3, extra=12884902400, factor=0.5, fifth=7) at
#> session.c:@weigh
print s->corners[1]
#> = {x = 4, y = 6}
break record
continue
#> record (value=3) at
print calls
#> = 40
backtrace
#> #0  record (value=3) at
#> in side (from=
#> session.c:@side
#> #2  area (s=
#> session.c:@width
#> #3  weigh (s=
#> density=3, extra=12884902400, factor=0.5, fifth=7) at
#> session.c:@area
#> in main () at
#> session.c:@main
up
print length
#> = 3
up 2
print centre
#> = {x = 4, y = 6}
delete
break session.c:@weighed
continue
info locals
#> weight = 36
info args
#> extra = 12884902400
#> fifth = 7
next
#> record(centre.x);
step
#> record (value=4) at
#> sink = value + calls++;
finish
finish
#> Value returned is
#> = 50331694
break session.c:@row
continue
print row
#> = {10, 11, 12}
break session.c:@break
continue
#> break;
print tried
#> = 3
