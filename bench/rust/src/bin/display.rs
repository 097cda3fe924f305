//! Draws a dial and its caption into a frame buffer.

#![no_std]
#![no_main]

use core::fmt::Write;

use embedded_graphics::framebuffer::{Framebuffer, buffer_size};
use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::ascii::FONT_6X10;
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::pixelcolor::raw::{LittleEndian, RawU16};
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{
    Arc, Circle, Line, PrimitiveStyle, Rectangle, RoundedRectangle, Triangle,
};
use embedded_graphics::text::{Alignment, Text};
use images::{Checksum, Noise};

type Screen = Framebuffer<Rgb565, RawU16, LittleEndian, 96, 64, { buffer_size::<Rgb565>(96, 64) }>;

fn draw(screen: &mut Screen, degrees: f32) -> Result<(), core::convert::Infallible> {
    let (fill, stroke) = (PrimitiveStyle::with_fill, PrimitiveStyle::with_stroke);
    let centre = Point::new(48, 26);
    let (sine, cosine) = libm::sincosf(degrees.to_radians());
    let tip = centre + Point::new((22.0 * cosine) as i32, (22.0 * sine) as i32);

    let frame = Rectangle::new(Point::zero(), Size::new(96, 64));
    let frame = RoundedRectangle::with_equal_corners(frame, Size::new(8, 8));
    frame.into_styled(fill(Rgb565::BLUE)).draw(screen)?;
    Circle::with_center(centre, 48).into_styled(stroke(Rgb565::WHITE, 2)).draw(screen)?;
    let arc = Arc::with_center(centre, 40, 0.0.deg(), degrees.deg());
    arc.into_styled(stroke(Rgb565::GREEN, 3)).draw(screen)?;
    Line::new(centre, tip).into_styled(stroke(Rgb565::RED, 3)).draw(screen)?;
    let marker = Triangle::new(Point::new(4, 4), Point::new(16, 8), tip);
    marker.into_styled(fill(Rgb565::YELLOW)).draw(screen)?;

    let mut caption = heapless::String::<24>::new();
    write!(caption, "{:.1} dB", 20.0 * libm::log10f(degrees + 1.0)).unwrap();
    let font = MonoTextStyle::new(&FONT_6X10, Rgb565::WHITE);
    Text::with_alignment(&caption, Point::new(48, 60), font, Alignment::Center).draw(screen)?;
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut noise, mut checksum) = (Noise::default(), Checksum::default());
    let mut screen = Screen::new();
    for _ in 0..12 {
        let Ok(()) = draw(&mut screen, f32::from(noise.byte()) * 1.4);
        checksum.add(screen.data());
    }
    checksum.print_and_exit()
}
