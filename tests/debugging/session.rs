//! What `session.rs.gdb` debugs. A comment that starts with @ names its line for the script.
#![no_std]

use core::hint::black_box;

#[derive(Clone, Copy)]
pub struct Point {
    x: i32,
    y: i32,
}

pub enum Shape {
    Empty,
    Circle { centre: Point, radius: u16 },
    Line(Point, Point),
}

#[derive(Clone, Copy)]
#[repr(i8)]
pub enum Turn {
    Left = -1,
    Right = 1,
}

pub struct Scene<'a> {
    name: &'a str,
    shapes: [Shape; 3],
    focus: Option<&'a Point>,
    missing: Option<&'a Point>,
    turn: Turn,
}

static ORIGIN: Point = Point { x: 7, y: -8 };

#[inline(never)]
fn record(value: i32) {
    black_box(value); // @record
}

impl Point {
    #[inline(always)]
    fn distance(self, other: Point) -> i32 {
        let across = other.x.wrapping_sub(self.x);
        record(across); // @across
        across.wrapping_add(other.y.wrapping_sub(self.y))
    }
}

#[inline(never)]
fn measure(scene: &Scene, scale: i32) -> i32 {
    let length = match scene.shapes[2] { // @measure
        Shape::Line(from, to) => from.distance(to), // @line
        _ => 0,
    };
    let scaled = length.wrapping_mul(scale);
    record(scaled); // @scaled
    record(length); // @length
    black_box((scene, scale, scaled));
    scaled
}

#[unsafe(no_mangle)]
pub extern "C" fn main() -> i32 {
    let circle = Shape::Circle { centre: ORIGIN, radius: 9 };
    let line = Shape::Line(Point { x: 1, y: 2 }, Point { x: 4, y: 6 });
    let shapes = [Shape::Empty, circle, line];
    let scene = Scene { name: "hall", shapes, focus: Some(&ORIGIN), missing: None, turn: Turn::Left };
    let (seen, scale) = (black_box(&scene), black_box(3));
    measure(seen, scale).wrapping_sub(21) // @main
}
