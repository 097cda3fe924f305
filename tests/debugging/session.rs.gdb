# A line that starts with `#>` has to appear in what the command before it prints.
break session.rs:@measure
continue
#> session::measure (scene=0x
#> scale=3) at
print scene.name
#> = "hall"
print scene.shapes[0]
#> = session::Shape::Empty
print scene.shapes[1]
#> = session::Shape::Circle{centre: session::Point {x: 7, y: -8}, radius: 9}
print scene.shapes[2]
#> = session::Shape::Line(session::Point {x: 1, y: 2}, session::Point {x: 4, y: 6})
print scene.focus
#> ::Some(0x
print scene.missing
#> ::None
print scene.turn
#> = session::Turn::Left
print session::ORIGIN
#> = session::Point {x: 7, y: -8}
break session::record
continue
backtrace
#> #0  session::record (value=3) at
#> in session::Point::distance (
#> session.rs:@across
#> #2  session::measure (scene=0x
#> scale=3) at
#> session.rs:@line
#> in session::main () at
#> session.rs:@main
up
print across
#> = 3
delete
break session.rs:@scaled
continue
info locals
#> scaled = 21
#> length = 7
info args
#> scale = 3
next
#> record(length);
step
#> session::record (value=7) at
